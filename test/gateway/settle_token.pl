# SECKILL_SETTLE_TOKEN opens a payment handler's routes, and no others.
use strict;
use warnings;

use Test::More;

use Seckill::Cluster;
use Seckill::Gateway qw(verdict_of);

my $TOKEN = 'a-settle-token-for-tests';
my $node  = Seckill::Cluster->start_new('shop');
$node->sql(q{SELECT seckill_create_sale(1, 'Kettle', 10, hold => '1 hour');
             CREATE ROLE till LOGIN; SELECT seckill_grant('till', 'settle')});

my @settling = (env => { SECKILL_SETTLE_TOKEN => $TOKEN });
my $both     = Seckill::Gateway->start($node, @settling, admin => 1);
my $alone    = Seckill::Gateway->start($node, @settling, 'admin-database' => $node->connstr('postgres') . ' user=till');

sub with_token {
    my ($gateway, $token, @request) = @_;
    return verdict_of($gateway->admin(@request, headers => { Authorization => "Bearer $token" }));
}

sub confirm {
    my ($gateway, $token, $buyer) = @_;
    my $order_id = $gateway->buy(1, $buyer)->{json}{order_id};
    return with_token($gateway, $token, 'POST', "/v1/admin/sales/1/orders/$order_id/confirm", json => { payment_ref => $buyer });
}

is(confirm($both,  $TOKEN,                        'ann'), '200 confirmed',    'the token confirms');
is(confirm($both,  Seckill::Gateway::ADMIN_TOKEN, 'bob'), '200 confirmed',    'as the admin token does');
is(confirm($both,  "$TOKEN-not",                  'cy'),  '401 unauthorized', 'and no other');
is(confirm($alone, $TOKEN,                        'dee'), '200 confirmed',    'it needs no admin token, and only settle access');

is(with_token($both,  $TOKEN, @{$_}), '403 forbidden', "it cannot @{$_}")
  for [qw(DELETE /v1/admin/sales/1)], [qw(POST /v1/admin/sales/1/restock)], [qw(GET /v1/admin/gateway)];
is(with_token($alone, $TOKEN, qw(DELETE /v1/admin/sales/1)), '404 not_found', 'and without an admin token those routes are off');

done_testing;
