# Seats and vouchers through a router, and a gateway in front of it.
use strict;
use warnings;

use Seckill::Gateway qw(verdict_of);
use Seckill::Router;
use Test::More;

my $router = Seckill::Router->start_new(shards => 2);
my ($coupon) = $router->sale_ids_on(0);
my ($hall)   = $router->sale_ids_on(1);
my $gateway  = Seckill::Gateway->start($router, admin => 1);

sub book {
    my (@seats) = @_;
    return verdict_of($gateway->request('POST', '/v1/bookings', buyer => 'bob', json => { seats => \@seats }));
}

is($router->sql(<<~"SQL"), "$hall|4\n$coupon|2", 'units go to their sale\'s shard');
    SELECT seckill_create_sale($hall, 'Concert', 0, per_buyer => 4, hold => '1 hour'),
           seckill_add_seats($hall, (SELECT jsonb_agg(jsonb_build_object('label', 'A ' || n, 'position', n)) FROM generate_series(1, 4) n));
    SELECT seckill_create_sale($coupon, 'Coupon', 0), seckill_add_vouchers($coupon, '{"K,1",K2}');
    SQL
is($router->sql(qq{SELECT result FROM seckill_book('ann', '{$hall,$hall}', '{"A 4",NULL}')}), 'ok', 'a booking in SQL');
is($router->sql(qq{SELECT seckill_reseat(sale_id, order_id, '{"A 1","A 2"}') FROM seckill_result($hall, 'ann')}), 'reseated', 'a move');
is($router->buy($coupon, 'ann'), 'ok', 'a voucher');
is($router->sql(q{SELECT units FROM seckill_orders_of('ann')}), qq({"A 1","A 2"}\n{"K,1"}), 'are all on her orders');
is($router->sql('SELECT label FROM seckill.units WHERE order_id IS NULL ORDER BY 1'), "A 3\nA 4\nK2", 'the view spans the shards');

is(book({ sale_id => $hall, seat => 'A 1' }),                         '409 seat_taken',   'a taken seat over HTTP');
is(book({ sale_id => $hall, seat => 'A 3' }, { sale_id => $coupon }), '409 spans_shards', 'a booking cannot span shards');
is(book({ sale_id => $hall, seat => 'A 3' }),                         '201 ok',           'a free seat');
is($gateway->request('GET', "/v1/sales/$hall/seats/free")->{json}{free}, 'EA==', 'and the map has the last');
$router->check_ok;

done_testing;
