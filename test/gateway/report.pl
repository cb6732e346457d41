# An operator reads a sale's report, after a restart, and downloads it.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::Gateway;
use Test::More;

my $node = Seckill::Cluster->start_new('shop');
$node->sql(<<'SQL');
SELECT seckill_create_sale(1, '=Kettle, "red"', 2, price => 12.500, currency => 'KWD');
SELECT seckill_confirm(1, order_id, 'card ' || order_id) FROM seckill_execute_batch(1, '{ann,bob}');
SQL
$node->restart;
my $gateway = Seckill::Gateway->start($node, admin => 1);

my $report = $gateway->admin('GET', '/v1/admin/sales/1/report')->{json};
is("@{ $report->{rows}[0] }{qw(sale_id supplied sold buyers paid currency)}", '1 2 2 2 25.000 KWD', 'its figures are whole');
like($report->{rows}[0]{sold_out_at}, qr/\A20\d\d-.*Z\z/, 'with the time of the sell-out');
is_deeply([ map { "@{$_}{qw(orders units offers)}" } @{ $report->{timeline} } ], ['2 2 0'], 'and one step of orders');

like($gateway->admin('GET', '/v1/admin/sales/1/report.csv')->{content},
    qr/sale_id,name,supplied,.*\n1,"'=Kettle, ""red""",2,0,2,.*25[.]000.*KWD/, 'in the file, the name stays text');
is($gateway->admin('GET', "/v1/admin/sales/404/$_")->{json}{code}, 'no_such_sale', "$_ of a missing sale") for qw(report report.csv);

done_testing;
