# Seats and vouchers over HTTP.
use strict;
use warnings;

use MIME::Base64 qw(decode_base64);
use Test::More;

use Seckill::Cluster;
use Seckill::Gateway qw(answer eventually verdict_of);

my $node = Seckill::Cluster->start_new('shop');
$node->sql(<<~'SQL');
    SELECT seckill_create_group(1, 'Concert', 0, per_buyer => 4, hold => '1 hour', price => 30, currency => 'EUR');
    SELECT seckill_create_sale(2, 'Adult', 0, group_id => 1), seckill_create_sale(3, 'Child', 0, group_id => 1);
    SELECT seckill_create_sale(4, 'Coupon', 0, hold => '1 hour'), seckill_create_sale(5, 'Kettle', 9, gate => 'token');
    SQL
my $log     = PostgreSQL::Test::Utils::tempdir() . '/access.log';
my $gateway = Seckill::Gateway->start($node, admin => 1, 'access-log' => $log);

sub book {
    my ($buyer, $seats, @options) = @_;
    my @seats = map { ref ? $_ : { sale_id => '2', seat => $_ } } @{$seats};
    return $gateway->request('POST', '/v1/bookings', buyer => $buyer, json => { seats => \@seats }, @options);
}

sub order_of {
    my ($sale_id, $buyer) = @_;
    return $gateway->request('GET', "/v1/sales/$sale_id/orders", buyer => $buyer)->{json}{orders}[0];
}

sub load_plan {
    my ($csv) = @_;
    return $gateway->admin('POST', '/v1/admin/sales/1/seats/import', content => $csv, headers => { 'Content-Type' => 'text/csv' });
}

sub wait_for_map {
    my ($bits) = @_;
    eventually("the map is $bits",
        sub { unpack('B*', decode_base64($gateway->request('GET', '/v1/sales/3/seats/free')->{json}{free} // q{})) =~ /\A${bits}0*\z/ });
    return pass("the map shows $bits");
}

subtest 'a plan from a spreadsheet' => sub {
    is(verdict_of($gateway->request('GET', '/v1/sales/5/seats')),       '404 no_seats',     'a plain sale has none');
    is(verdict_of($gateway->request('GET', '/v1/sales/99/seats/free')), '404 no_such_sale', 'nor has a missing one');

    my $refusal = load_plan("Label;Row;Position\r\nA1;A;1\r\n\r\nA2;A;1\r\n");
    is_deeply([ verdict_of($refusal), @{ $refusal->{json} }{qw(row member)} ], [ '400 invalid', 4, 'position' ], 'a fault names its row');
    is(load_plan("label,row,position\nA1,A,1\nTotal,,1\n")->{json}{row}, 3, 'a total is no seat');
    is(load_plan("label,row,position,rank\nA1,A,\xef\xbc\x91,1\nA2,A,2,1\nA3,A,3,1\nB1,B,1,2\nB2,B,2,2\n")->{json}{added}, 5, 'a good one loads');
    is($gateway->admin('POST', '/v1/admin/sales/1/seats', json => { seats => [ { label => 'B3', row => 'B', position => 3, rank => 2 } ] })->{json}{added},
        1, 'and JSON adds to it');

    my $plan = $gateway->request('GET', '/v1/sales/2/seats');
    is_deeply($plan->{json}{rows}[1], { section => undef, row => 'B', seats => [qw(B1 B2 B3)], positions => [ 1, 2, 3 ] }, 'anyone can read it');
    is($gateway->request('GET', '/v1/sales/2/seats', headers => { 'If-None-Match' => $plan->{headers}{etag} })->{status}, 304, 'once');
    wait_for_map('111111');
};

subtest 'the best seats, and chosen ones' => sub {
    is(verdict_of($gateway->buy(2, 'ann', json => { quantity => 2 })), '201 ok', 'an ordinary purchase');
    is_deeply([ @{ order_of(2, 'ann') }{qw(units unit_kind)} ], [ [qw(A1 A2)], 'seats' ], 'has the best');

    my @family = ('B1', { sale_id => 3, seat => 'B2', max_price => '30' });
    my $booked = book('bob', \@family, key => 'k');
    is(verdict_of($booked), '201 ok', 'a booking');
    is_deeply([ map { "$_->{sale_id} $_->{state}" } @{ $booked->{json}{lines} } ], [ '2 held', '3 held' ], 'is a basket');
    is_deeply(book('bob', \@family, key => 'k')->{json}{basket_id}, $booked->{json}{basket_id}, 'whose retry is the same');
    wait_for_map('001001');

    my %refusals = (
        '409 seat_taken'       => [ [ { sale_id => 3 }, 'B1' ] ],
        '404 no_such_seat'     => [ ['Z1'] ],
        '409 price_changed'    => [ [ { sale_id => 2, seat => 'A3', max_price => 29 } ] ],
        '403 bad_token'        => [ [ 'A3', { sale_id => 5 } ] ],
        '422 request_conflict' => [ ['A3'], key => 'k' ],
    );
    is(verdict_of(book('bob', @{ $refusals{$_} })), $_, $_) for sort keys %refusals;
    is(verdict_of(book('bob', $_)), '400 invalid', 'a bad list is refused')
      for [], [ 'A3', 'A3' ], [ { seat => 'A3' } ], [ { sale_id => 2, seat => 3 } ], [ { sale_id => 2, quantity => 2 } ], [ [] ];
};

subtest 'moving' => sub {
    my $order = '/sales/2/orders/' . order_of(2, 'ann')->{order_id};
    my $move  = sub { verdict_of($gateway->request('PUT', "/v1$order/seats", buyer => shift, json => { seats => [@_] })) };
    is($move->('bob', qw(A2 A3)), '404 no_such_order', 'not by a stranger');
    is($move->('ann', qw(A2 B1)), '409 seat_taken',    'nor to a taken seat');
    is($move->('ann', qw(A2)),    '400 invalid',       'nor to fewer');
    is($move->('ann', qw(A2 A3)), '200 reseated',      'a buyer moves her hold');
    $gateway->admin('POST', "/v1/admin$order/confirm");
    is($move->('ann', qw(A1 A2)), '409 not_held', 'but not once it is paid');
    is(verdict_of($gateway->admin('PUT', "/v1/admin$order/seats", json => { seats => [qw(A1 A2)] })), '200 reseated', 'the shop can');

    is(verdict_of($gateway->admin('POST', "/v1/admin$order/return", json => { quantity => 1, return_ref => 'r', units => ['A1'] })),
        '200 returned', 'and takes one back by name');
    wait_for_map('101001');
    is($gateway->admin('POST', '/v1/admin/sales/3/units/find', json => { label => 'A2' })->{json}{order}{buyer_id}, 'ann', 'it sees who has one');
    is(verdict_of($gateway->admin('POST', '/v1/admin/sales/1/units/remove', json => { labels => [qw(A1 A2)] })), '409 unit_taken', 'and cannot remove that');
    like($gateway->admin('GET', '/v1/admin/sales/1/units.csv')->{content}, qr/^"?A2"?,.*confirmed"?,"?ann/m, 'the list of seats has the buyer');
    like($gateway->admin('GET', '/v1/admin/sales/2/orders.csv')->{content}, qr/A2/, 'and the list of orders the seat');
};

subtest 'a voucher is seen by its buyer alone, once paid' => sub {
    my @codes = map { "SECRET-$_" } 1 .. 6000;
    is($gateway->admin('POST', '/v1/admin/sales/4/vouchers', json => { vouchers => \@codes })->{json}{added}, 6000, 'they load');
    is(scalar(() = $gateway->admin('GET', '/v1/admin/sales/4/units.csv')->{content} =~ /SECRET/g), 6000, 'and export whole');
    my @sockets = map { $gateway->begin_buy(4, "buyer $_") } 1 .. 40;
    is(scalar(grep { answer($_)->{status} == 201 } @sockets), 40, 'a crowd buys');

    unlike($gateway->request('GET', $_, buyer => 'buyer 1')->{content}, qr/SECRET/, "$_ has none")
      for qw(/v1/sales /v1/sales/4 /v1/sales/4/seats /v1/sales/4/seats/free /v1/sales/4/orders /v1/orders);
    $gateway->admin('POST', '/v1/admin/sales/4/orders/' . order_of(4, 'buyer 1')->{order_id} . '/confirm');
    my ($code) = @{ order_of(4, 'buyer 1')->{units} };
    like($code, qr/\ASECRET-/, 'a paid order has its own');
    is(verdict_of($gateway->admin('POST', '/v1/admin/sales/4/units/remove', json => { labels => [$code] })), '409 unit_taken', 'which stays');
    is($node->sqlstate('SET ROLE gateway; TABLE seckill.units'), '42501', 'sell access cannot list them');

    $gateway->stop;
    unlike($gateway->log_text . PostgreSQL::Test::Utils::slurp_file($_), qr/SECRET-/, 'no log has one') for $log, $node->logfile;
};

$node->check_ok;
done_testing;
