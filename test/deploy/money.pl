# Payments and refunds over HTTP, with only settle access: on one server, and through a router.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::Gateway qw(verdict_of);
use Seckill::Router;
use Test::More;

my $TOKEN = 'the token of the payment handler, which is long';

sub fields {
    my ($names, @rows) = @_;
    return join ', ', map { join q{ }, map { $_ // 'null' } @{$_}{ split q{ }, $names } } @rows;
}

sub try_money {
    my ($shop, $ticket, $parking, $kettle, $gift) = @_;
    $shop->sql(<<~"SQL");
        SELECT seckill_create_sale(id, name, 5000, per_buyer => 2, hold => '1 hour', price => price, currency => 'EUR')
        FROM (VALUES ($ticket, 'Ticket', 100), ($parking, 'Parking', 10), ($kettle, 'Kettle', 19.90), ($gift, 'Gift', 0))
             AS sales (id, name, price);
        SELECT seckill_grant('till', 'settle'), seckill_subscribe('books', '{refund_due}');
        SQL
    my $gateway = Seckill::Gateway->start(
        $shop,
        'admin-database'       => $shop->connstr('postgres') . ' user=till',
        'purchase-connections' => 1,
        env                    => { SECKILL_SETTLE_TOKEN => $TOKEN }
    );
    my $till = sub {
        my ($method, $path, $json) = @_;
        return $gateway->admin($method, "/v1/admin$path", headers => { Authorization => "Bearer $TOKEN" }, $json ? (json => $json) : ());
    };
    my $order_path = sub { "/sales/$_[0]/orders/" . $gateway->buy(@_)->{json}{order_id} };

    my @items = @{ $gateway->request('POST', '/v1/baskets', buyer => 'ann', json => { lines => [ map { { sale_id => $_ } } $ticket, $parking ] })->{json}{lines} };
    my ($dear, $cheap) = map { "/sales/$_->{sale_id}/orders/$_->{order_id}" } @items;
    my $anns = sub { fields('total to_pay paid refunded refund_due', $gateway->request('GET', "/v1$cheap", buyer => 'ann')->{json}) };
    is($anns->(), '110 110 0 0 0', 'a buyer sees the total of the basket');

    is(verdict_of($till->(POST => "$dear/extend", { expires_at => '2099-01-01T00:00:00Z' })), '200 held', 'its hold is extended');
    is(verdict_of($till->(POST => "$dear/confirm", { payment_ref => 'short', amount => '100' })), '200 refund_needed', 'too little buys nothing');
    is(verdict_of($till->(POST => "$cheap/confirm", { payment_ref => 'card', amount => '110.00', currency => 'eur' })), '200 confirmed', 'the total does');
    is(verdict_of($till->(POST => "$dear/extend", { expires_at => '2099-01-01T00:00:00Z' })), '409 not_held', 'and ends the hold');
    is(verdict_of($till->(POST => "$dear/confirm", { payment_ref => 'x', amount => '1,5' })), '400 invalid', 'an amount has one form');
    is(verdict_of($till->(POST => "$dear/cancel", { if_payment_ref => 'short' })), '412 changed', 'another payment cancels nothing');
    $till->(POST => "$dear/cancel", { if_payment_ref => 'card' });
    is(fields('result written_off', $till->(POST => "$dear/cancel", { restock => \0 })->{json}), 'cancelled 0', 'a second cancellation tells what the first did');

    my $kettles = $order_path->($kettle, 'bob', json => { quantity => 2 });
    $till->(POST => "$kettles/confirm", { payment_ref => 'cash' });
    $till->(POST => "$kettles/return", { quantity => 1, return_ref => $_, refund => $_ eq 'whole' ? \1 : \0 }) for qw(whole broken);
    is(fields('amount kept', @{ $till->(GET => '/payments?payment_ref=cash')->{json}{payments} }), '39.80 19.90', 'a payment is found by its reference');

    my @due = sort { $a->{payment_ref} cmp $b->{payment_ref} } @{ $till->(GET => '/refunds?state=due')->{json}{refunds} };
    is(fields('payment_ref amount reason', @due), 'card 100.00 cancelled, cash 19.90 returned, short 100 rejected', 'refunds are due');
    is(scalar keys %{ { map { $_->{refund_id} => 1 } @due } }, 3, 'each with its own id');
    my ($cards, $cashs) = map { "/refunds/$_->{refund_id}" } @due;
    is(verdict_of($till->(POST => "$_/done", { refund_ref => 're-1' })), '200 done', 'one is marked done') for $cards, $cards, $cashs;
    is(verdict_of($till->(POST => "$cards/done", { refund_ref => 're-2' })), '409 already_done', 'but once');
    is(verdict_of($till->(POST => "$cashs/failed", { refund_ref => 're-1' })), '200 due', 'one fails');
    is(verdict_of($till->(POST => "/refunds/$_/done", { refund_ref => 'x' })), '404 no_such_refund', "there is no refund $_") for 77, -1, '9000000000000000000';
    is(fields('payment_ref failures', @{ $till->(GET => "/refunds?sale_id=$kettle")->{json}{refunds} }), 'cash 1', 'and is due again');
    is($anns->(), '110 0 210.00 100.00 100', 'the buyer sees what was paid and refunded');
    is(fields('paid', @{ $gateway->request('GET', '/v1/orders', buyer => 'ann')->{json}{orders} }), '210.00, 210.00', 'in the list too');

    my %refund = (payment_ref => 'short', refund_ref => 're-3');
    is(verdict_of($till->(POST => "$cheap/refunds", { %refund, amount => $_->[0] })), $_->[1], "the provider refunds $_->[0]")
      for [ 101, '409 too_much' ], [ 100, '200 done' ];
    my $shown = $till->(GET => $cheap)->{json};
    is(fields('state', $shown, @{ $shown->{refunds} }) . '; ' . fields('payment_ref', @{ $shown->{payments} }),
        'confirmed, done, done; short, card', "an order is shown with its basket's money");
    is(verdict_of($till->(GET => '/payments')), '400 invalid', 'a list of payments needs a sale or a reference');

    # More orders without a payment than one step of the list walks.
    $shop->sql(<<~"SQL");
        SELECT count(seckill_confirm($kettle, order_id, 'crowd ' || n))
        FROM seckill_execute_batch($kettle, ARRAY(SELECT n::text FROM generate_series(1, 2500) n)) WHERE n IN (1, 2, 2400)
        SQL
    my ($after, @pages) = (q{});
    while (defined $after) {
        my $page = $till->(GET => "/payments?sale_id=$kettle&limit=3&after=$after")->{json};
        push @pages, fields('payment_ref', @{ $page->{payments} });
        $after = $page->{next};
    }
    is_deeply([ sort map { split /, / } @pages ], [ 'cash', 'crowd 1', 'crowd 2', 'crowd 2400' ], "a sale's payments come in pages");
    is(scalar @pages, 2, 'of the size asked for');

    my $free = $order_path->($gift, 'cat');
    is(verdict_of($gateway->request('POST', "/v1$_->[0]/confirm", buyer => $_->[1])), $_->[2], "taking an order: $_->[2]")
      for [ $free, 'dan', '404 no_such_order' ], [ $free, 'cat', '200 confirmed' ], [ $order_path->($kettle, 'cat'), 'cat', '409 not_free' ];

    my @events;
    while (my @rows = split /\n/, $shop->sql(q{SELECT event_id, data ->> 'payment_ref' FROM seckill_events('books')})) {
        push @events, map { s/.*[|]//r } @rows;
        $shop->sql(sprintf q{SELECT seckill_acknowledge('books', %s)}, $rows[-1] =~ s/[|].*//r);
    }
    is("@{[ sort @events ]}", 'card cash cash short', 'a consumer heard each time that a refund fell due');
    is($shop->sql('SELECT kinds, lag FROM seckill.consumers'), '{refund_due}|0', 'and nothing else');
    is($shop->sql('SELECT * FROM seckill_check()'), q{}, 'the books are right');
    return $gateway->stop;
}

subtest 'on one server' => sub {
    my $shop = Seckill::Cluster->start_new('shop');
    $shop->sql('CREATE ROLE till LOGIN');
    try_money($shop, 1 .. 4);
};

subtest 'through a router' => sub {
    my $router = Seckill::Router->start_new(shards => 2);
    $_->sql('CREATE ROLE till LOGIN') for $router, map { $router->shard($_) } 0, 1;
    try_money($router, ($router->sale_ids_on(1))[ 0, 1 ], ($router->sale_ids_on(0))[ 0, 1 ]);
};

done_testing;
