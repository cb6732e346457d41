# Baskets and the price guard over HTTP.
use strict;
use warnings;

use Test::More;

use Seckill::Cluster;
use Seckill::Gateway qw(answer verdict_of);
use Seckill::Turnstile;

my $node      = Seckill::Cluster->start_new('shop');
my $turnstile = Seckill::Turnstile->new($node);
$node->sql(<<~'SQL');
    SELECT seckill_create_sale(id, 'Ticket', 1000, hold => '1 hour', price => 19.90, currency => 'EUR', per_buyer => 4)
    FROM generate_series(1, 3) AS id;
    SELECT seckill_create_sale(4, 'Parking', 1, per_buyer => 2);
    SELECT seckill_create_sale(id, 'Sticker', 10) FROM generate_series(100, 399) AS id;
    SQL
my $gateway = Seckill::Gateway->start($node, 'purchase-connections' => 1);

sub begin_checkout {
    my ($buyer, $lines, @options) = @_;
    my @lines = map { ref ? $_ : { sale_id => $_ } } @{$lines};
    return $gateway->send_raw(
        Seckill::Gateway::format_request('POST', '/v1/baskets', buyer => $buyer, json => { lines => \@lines }, @options));
}

sub checkout {
    my (@arguments) = @_;
    return answer(begin_checkout(@arguments));
}

sub story {
    my ($answer) = @_;
    return join q{ }, verdict_of($answer), map { "$_->{sale_id}:$_->{result}" } @{ $answer->{json}{lines} };
}

# The answers to what the function sends while the only connection is held up.
sub together {
    my ($send) = @_;
    $turnstile->lock_up;
    my $first = $gateway->begin_buy(0, 'first in line');
    $turnstile->wait_for_batches(1);
    my @sockets = $send->();
    $gateway->wait_for_metric('queue_depth', 1 + @sockets);
    $turnstile->open_up;
    answer($first);
    return map { answer($_) } @sockets;
}

subtest 'the price that the page showed' => sub {
    my %expected = ('19.89' => '409 price_changed', '19.90' => '201 ok', ' 20 ' => '201 ok');
    is(verdict_of($gateway->buy(1, "at $_", json => { max_price => $_ })), $expected{$_}, "at most '$_'")
      for sort keys %expected;
    is(verdict_of($gateway->buy(1, 'exact', content => '{"max_price":19.9}')), '201 ok',            'as a number');
    is(verdict_of($gateway->buy(1, 'whole', content => '{"max_price":19}')),   '409 price_changed', 'or a whole one');
    like($gateway->buy(1, 'ann', content => qq({"max_price":$_}))->{json}{detail}, qr/"max_price"/, "$_ is refused")
      for '"1,5"', qw("NaN" "1.2.3" "." "" -1 true);

    my $queued = $gateway->buy(1, 'later', json => { max_price => '1' }, headers => { Prefer => 'respond-async' });
    $gateway->wait_for_metric('purchases_total{code="price_changed"}', 3);
    is(verdict_of($gateway->request('GET', $queued->{headers}{location}, buyer => 'later')),
        '409 price_changed', 'a purchase that does not wait is guarded too');
};

subtest 'a basket is bought whole, once' => sub {
    my @lines = ({ sale_id => '2', quantity => 2, max_price => '19.90' }, 1);
    my $won   = checkout('ann', \@lines, key => 'k');
    is(story($won), '201 ok 2:ok 1:ok', 'its lines come back in their order');
    is(
        join("\n", map { "$_->{sale_id}|$_->{order_id}|$_->{state}|$won->{json}{basket_id}" } @{ $won->{json}{lines} }),
        $node->sql(q{SELECT sale_id, order_id, state, basket_id FROM seckill.orders WHERE buyer_id = 'ann' ORDER BY quantity DESC}),
        'as they were committed'
    );
    my $again = checkout('ann', \@lines, key => 'k');
    is(story($again),             '200 replayed 2:replayed 1:replayed', 'a retry is replayed');
    is($again->{json}{basket_id}, $won->{json}{basket_id},              'with the same basket');
    is(verdict_of(checkout('ann', [ 1, 3 ], key => 'k')), '422 request_conflict', 'but not with other lines');
};

subtest 'or not at all, with the status of the line at fault' => sub {
    my $before = $node->stock(3);
    is(story(checkout('bob', [ 3, { sale_id => 4, quantity => 2 } ])),
        '409 insufficient_stock 3:not_bought 4:insufficient_stock', 'too many');
    is(story(checkout('bob', [ 3, 99, { sale_id => 1, max_price => '1' } ])),
        '404 no_such_sale 3:not_bought 99:no_such_sale 1:price_changed', 'the first of two');
    for my $case (
        [ [],                                 qr/1 to 50 items/ ],
        [ [ 100 .. 150 ],                     qr/1 to 50 items/ ],
        [ [ 3, {} ],                          qr/Item 2 .*"sale_id"/ ],
        [ [ 3, 1, '3' ],                      qr/Items 1 and 3/ ],
        [ [ { sale_id => 3, qty => 1 } ],      qr/unknown member, "qty"/ ],
        [ [ { sale_id => 3, quantity => 0 } ], qr/"quantity"/ ],
      )
    {
        my $json = checkout('bob', $case->[0])->{json};
        like("$json->{status} $json->{result} @{ $json->{lines} } $json->{detail}",
            qr/\A400 invalid .*$case->[1]/, 'bad input is named');
    }
    is($node->stock(3), $before, 'nothing was bought');
};

subtest 'waiting baskets share a transaction, whatever the order of their lines' => sub {
    my $before  = $gateway->metric('batches_total');
    my @answers = together(sub { map { begin_checkout("crowd $_", $_ % 2 ? [ 2, 3 ] : [ 3, 2, 1 ]) } 1 .. 40 });
    is($gateway->metric('batches_total') - $before, 2, 'forty took one');
    is_deeply(
        [ sort map { "crowd $_|" . $answers[ $_ - 1 ]{json}{lines}[0]{order_id} } 1 .. 40 ],
        [ sort split /\n/, $node->sql(q{SELECT buyer_id, order_id FROM seckill.orders WHERE buyer_id LIKE 'crowd %' AND sale_id = 3 - substr(buyer_id, 7)::int % 2}) ],
        'and each buyer was told of their own'
    );
};

subtest 'more sales than one call takes go in several' => sub {
    my $retries = $gateway->metric('retries_total');
    my @answers = together(
        sub {
            my @baskets = map { begin_checkout('collector', [ $_ * 50 .. $_ * 50 + 49 ]) } 2 .. 7;
            return (@baskets, map { $gateway->begin_buy($_, 'browser') } 100 .. 399);
        }
    );
    is(scalar(grep { $_->{status} == 201 } @answers), 306,      'baskets and orders are all bought');
    is($gateway->metric('retries_total'),             $retries, 'at the first try');
};

subtest 'a basket that waits for a lock lets the others pass' => sub {
    my $shop = $node->session;
    $shop->query_safe(q{BEGIN; SELECT seckill_execute(4, 'undecided')});
    my $stuck = begin_checkout('patient', [ 1, 4 ]);
    $gateway->wait_for_metric('retries_total', $gateway->metric('retries_total') + 1);
    is(story(checkout('passing', [ 1, 2 ])), '201 ok 1:ok 2:ok', 'even one that shares a sale with it');
    $shop->query_safe('ROLLBACK');
    $shop->quit;
    is(story(answer($stuck)), '201 ok 1:ok 4:ok', 'and is bought when the lock goes');
};

$turnstile->finish;
$node->check_ok;
done_testing;
