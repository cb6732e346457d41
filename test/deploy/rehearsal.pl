# An operator rehearses a sale on the shop's own server, with the installed command.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Seckill::Child;
use Seckill::Cluster;
use Seckill::System qw(output_of);
use Test::More;

my $STATE = q{SELECT string_agg(datname, ' ' ORDER BY datname) FROM pg_database;
              SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = 'seckill' AND sequencename ~ '_ids$' ORDER BY 1;
              SELECT (SELECT count(*) FROM seckill.orders), (SELECT sum(lag) FROM seckill.consumers)};

my $installed = PostgreSQL::Test::Utils::tempdir;
my @built     = map { "--old-file=$_" } qw(gateway load plain build/seckill-gateway build/seckill-gateway.1);
output_of(qw(make --silent install-gateway), @built, "DESTDIR=$installed");

sub start {
    my ($shop, @options) = @_;
    my $role = $shop->edition eq 'plain' ? 'user=owner' : q{};
    return Seckill::Child->start(
        [ "$installed/usr/local/bin/seckill-rehearse", '--database', $shop->connstr('postgres') . " $role", @options ],
        env => { SECKILL_WEBHOOK_URL => 'not for the rehearsal' });
}

# The exit status, and then all that it printed.
sub rehearse {
    my ($shop, @options) = @_;
    my $child = start($shop, @options);
    return ($child->stop(0) >> 8) . "\n" . $child->output;
}

sub new_shop {
    my ($edition) = @_;
    my $shop = Seckill::Cluster->start_new($edition, edition => $edition);
    $shop->sql('ALTER ROLE owner CREATEDB') if $edition eq 'plain';
    $shop->sql(<<~'SQL');
        SELECT seckill_subscribe('parcels');
        SELECT seckill_create_sale(7, 'Ann''s kettle', 50, starts_at => '2099-01-01', hold => '1 hour', gate => 'captcha', price => 9);
        SELECT seckill_create_group(10, 'Runner', stock => 30, allocation => 'draw', offer_hold => '1 hour',
                                    starts_at => '2099-01-01', beacon => 'the closing index');
        SELECT seckill_create_sale(size, 'EU ' || size, 20, group_id => 10) FROM generate_series(41, 43) size;
        SELECT seckill_create_group(20, 'Quartet', stock => 0), seckill_create_sale(21, 'Adult', 0, group_id => 20);
        SELECT seckill_add_seats(20, jsonb_agg(jsonb_build_object('label', 'A' || n, 'section', 'Stalls', 'row', 'A', 'position', n)))
        FROM generate_series(1, 12) n;
        SELECT seckill_create_sale(30, 'Coupon', 0), seckill_add_vouchers(30, '{SECRET-1,SECRET-2}');
        SQL
    return $shop;
}

my $shop   = new_shop('native');
my $before = $shop->sql($STATE);

like(rehearse($shop, qw(--sale 7 --buyers 2000)),
    qr/\A0\n.*2000 answered.* ok +50\n.*sell-out +[0-9.]+ s.*the 50 orders.*The crowd fits/s, 'a sale that is due next century sells out now');
like(rehearse($shop, qw(--sale 10 --buyers 500)), qr/\A0\n.* for 30 units.* entered +500\n.*sell-out +[0-9.]+ s/s, "a group's draw makes its offers");
like(rehearse($shop, qw(--sale 21 --buyers 100)), qr/\A0\n.* ok +12\n/s, "a member is rehearsed with its group's seats");
like(rehearse($shop, qw(--sale=30 --buyers=10)),  qr/\A0\n.* ok +2\n/s,  'and vouchers by their number');
like(rehearse($shop, qw(--sale 7 --buyers 1000000 --within 1)), qr/\A1\n.*does not fit: \d+ of 1000000/s, 'too big a crowd does not fit');
like(rehearse($shop, qw(--sale 404)),             qr/\A2\n.*no sale or group 404/, 'a wrong id is named');
like(rehearse($shop, qw(--sale 7 --buyers many)), qr/\A2\n.*--buyers takes/,       'and so is a wrong option');

my $interrupted = start($shop, qw(--sale 7 --buyers 1000000));
$interrupted->wait_for_output(qr/(answered)/);
is($interrupted->stop('INT') >> 8, 130,     'Ctrl-C ends it');
is($shop->sql($STATE),             $before, 'no scratch database is left, and no real order, event or id was touched');

like(rehearse(new_shop('plain'), qw(--sale 7 --buyers 300)), qr/\A0\n.* ok +50\n/s, "the plain edition's owner can rehearse too");

done_testing;
