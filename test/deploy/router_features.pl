# Groups, baskets, lines and the calls over all sales, through a router and a gateway in front of it.
use strict;
use warnings;

use JSON::PP         qw(encode_json);
use Seckill::Gateway qw(answer verdict_of);
use Seckill::Router;
use Test::More;

my $router = Seckill::Router->start_new(shards => 2, settings => { 'seckill.expiry_worker' => 'off' });
my ($kettle, $mug, @free_on_0) = $router->sale_ids_on(0);
my ($shoe, $small, $large, $lamp, @free_on_1) = $router->sale_ids_on(1);
my $gateway = Seckill::Gateway->start($router, admin => 1, 'purchase-connections' => 1);

sub error_of {
    my ($sql) = @_;
    return ($router->psql('postgres', $sql))[2];
}

subtest 'a group lives on one shard with its members' => sub {
    $router->sql(<<~"SQL");
        SELECT seckill_create_sale(id, 'Kitchen', 100, per_buyer => NULL, price => 5) FROM unnest('{$kettle,$mug,$lamp}'::int[]) id;
        SELECT seckill_create_group($shoe, 'Shoe', stock => 3, per_buyer => 1, hold => '1 hour');
        SELECT seckill_create_sale(id, 'Size', 2, group_id => $shoe) FROM unnest('{$small,$large}'::int[]) id;
        SQL
    is($router->sql("SELECT available FROM seckill.groups WHERE group_id = $shoe"), 3, 'the cap is on show');
    my $why = "a member must live on its group's shard, but id $free_on_0[0] falls on shard 0 and id $shoe on shard 1";
    like(error_of("SELECT seckill_create_sale($free_on_0[0], 'Size', 2, group_id => $shoe)"), qr/\Q$why/, 'a stray member is refused');

    my $answer = $gateway->admin('POST', '/v1/admin/sales', json => { sale_id => $free_on_0[0], name => 'x', stock => 1, group_id => $shoe });
    is_deeply([ verdict_of($answer), @{ $answer->{json} }{qw(detail member)} ], [ '409 spans_shards', $why, 'sale_id' ], 'over HTTP too');
};

subtest 'one call buys on both shards' => sub {
    my $sales = "'{$small,$kettle,$large,NULL,$mug}'";
    is($router->sql("SELECT n, result FROM seckill_execute_many($sales, '{ann,ann,ann,ann,ann}', max_prices => '{9,9,9,9,4}')"),
        "1|ok\n2|ok\n3|limit_reached\n4|invalid\n5|price_changed", 'and answers in order');
    is($router->sqlstate("SELECT seckill_execute_many($sales, '{ann}')"), '22023', 'lists of different lengths are an error');
    is($router->sql(q{SELECT sale_id FROM seckill_orders_of('ann') ORDER BY 1}),
        join("\n", sort { $a <=> $b } $kettle, $small), 'her orders come from both');
};

subtest 'a basket is bought on one shard' => sub {
    is($router->sql("SELECT result FROM seckill_checkout('bob', '{$lamp,$large}')"), "ok\nok", 'whole');
    like(error_of("SELECT seckill_checkout('bob', '{$lamp,$mug}')"), qr/a basket is bought on one shard, but id $lamp/, 'or not at all');
    is($router->sql(<<~"SQL"), "1|1|$lamp|ok\n2|1|$mug|spans_shards\n2|2|$lamp|spans_shards\n3|1|$mug|ok\n3|2|$kettle|ok", 'in a batch, by itself');
        SELECT basket, n, sale_id, result
        FROM seckill_checkout_batch('{cat,dan,eve}', NULL, '{1,2,2,3,3}', '{$lamp,$mug,$lamp,$mug,$kettle}', '{1,1,1,2,3}', NULL, NULL)
        SQL
    is($router->sql(q{SELECT sum(quantity) FROM seckill_orders_of('eve')}), 5, 'and for its own buyer');

    my $check_out = sub {
        my @items = map { { sale_id => $_ } } @_;
        return verdict_of($gateway->request('POST', '/v1/baskets', buyer => 'fay', key => "@_" =~ tr/ /-/r, json => { lines => \@items }));
    };
    is($check_out->($mug, $kettle), '201 ok',           'over HTTP');
    is($check_out->($mug, $lamp),   '409 spans_shards', 'where the refusal says why');
};

subtest 'a return, and a sweep of every shard' => sub {
    my $order = $router->sql(qq{SELECT order_id FROM seckill_result($mug, 'eve')});
    is($router->sql("SELECT seckill_return($mug, $order, 1, 'parcel')"),              'returned', 'Eve returns a mug');
    is($router->sql("SELECT returned FROM seckill.orders WHERE order_id = $order"), 1,          'as her order shows');
    is($router->sql('SELECT seckill_has_worker()'),                                   'f',        'no worker runs');
    $router->sql(q{SELECT seckill_extend(sale_id, order_id, now()) FROM seckill_orders_of('bob')});
    $router->wait_until(q{SELECT bool_and(state = 'expired') FROM seckill_orders_of('bob')});
    is($router->stock($large), '2|0|0', "so the gateway's sweep expires Bob's basket");
};

subtest 'entries for any member and for a later wave' => sub {
    my ($gala, $early, $late) = @free_on_1[ -3 .. -1 ];
    $router->sql(<<~"SQL");
        SELECT seckill_create_group($gala, 'Gala', hold => '1 hour', allocation => 'waitlist');
        SELECT seckill_create_sale($early, 'Wave 1', 0, group_id => $gala);
        SELECT seckill_create_sale($late, 'Wave 2', 1, now() + '1 day', group_id => $gala);
        SQL
    is(verdict_of($gateway->request('PUT', "/v1/sales/$gala/entry", buyer => 'kim')), '200 entered', 'Kim enters for any');
    is($router->sql("SELECT result, place FROM seckill_enter($late, 'lee')"),         'entered|2',   'and Lee for the later');
    $router->sql("SELECT seckill_restock($early, 1); SELECT seckill_alter_sale($late, starts_at => now())");
    $router->wait_until("SELECT count(*) = 2 FROM seckill.entries WHERE group_id = $gala AND state = 'offered'");
    is($router->sql("SELECT sale_id FROM seckill.entries WHERE group_id = $gala ORDER BY place"), "$early\n$late", 'each gets a wave');
    $router->sql("SELECT seckill_leave($gala, buyer) FROM unnest('{kim,lee}'::text[]) buyer; SELECT seckill_drop_sale($gala)");
};

subtest 'a line, its draw and a presale' => sub {
    my $console = $free_on_1[0];
    $router->sql(<<~"SQL");
        SELECT seckill_create_sale($console, 'Console', 1, now() + '1 day', allocation => 'draw', offer_hold => '1 hour');
        SELECT seckill_add_codes($console, '{TEA-CLUB}');
        SQL
    is($router->sql("SELECT seckill_redeem($console, 'gus', 'tea club')"),                   'ok',               'a code is redeemed');
    is($router->sql("SELECT result FROM seckill_enter_batch($console, '{hal,ida}')"),        "entered\nentered", 'two enter');
    is(verdict_of($gateway->request('PUT', "/v1/sales/$console/entry", buyer => 'jo')), '200 entered',      'and one over HTTP');

    $router->shard(1)->sql("UPDATE seckill.sale_data SET starts_at = now() WHERE sale_id = $console; UPDATE seckill.draw_data SET due_at = now()");
    is($router->sql("SELECT seckill_draw($console)"), 3, 'all are drawn');
    $router->wait_until("SELECT state FROM seckill.entries WHERE sale_id = $console AND place = 1", 'offered');
    is($gateway->request('GET', "/v1/sales/$console/draw/tickets")->{content},
        $router->sql('SELECT ticket FROM seckill.entries ORDER BY 1') . "\n", 'their tickets are public');

    my $last = $router->sql("SELECT buyer_id FROM seckill.entries WHERE sale_id = $console AND place = 3");
    $router->sql('CALL seckill_keep_sweeping()');
    is_deeply([ map { [ @$_{qw(sale_name ahead)}, !!$_->{not_drawn} ] } @{ $gateway->request('GET', '/v1/entries', buyer => $last)->{json}{entries} } ],
        [ [ 'Console', 1, 1 ] ], 'and a buyer finds their entries without naming a shard');
};

subtest 'loading is all or none, so it takes one shard' => sub {
    my $load = sub { "SELECT seckill_load('" . encode_json([ map { { sale_id => $_, name => 'Cup', stock => 1 } } @_ ]) . "')" };
    is($router->sql($load->(@free_on_1[ 1, 2 ])), 2, 'two rows for one shard load');
    like(error_of($load->($free_on_0[0], $free_on_1[3])), qr/all or none, which takes one shard, but id $free_on_0[0]/, 'rows for two do not');
    like(error_of($load->('1 000')), qr/an id must be plain digits/, 'nor one whose shard cannot be told');

    my $import = sub {
        my ($query, @ids) = @_;
        my %csv = (content => join(q{}, "sale_id,Name,Stock\n", map { "$_,Cup,1\n" } @ids), headers => { 'Content-Type' => 'text/csv' });
        return $gateway->admin('POST', "/v1/admin/sales/import$query", %csv);
    };
    is($import->('?check=true', $free_on_1[3])->{status},        200,                'a file is checked');
    is(verdict_of($import->(q{}, $free_on_0[0], $free_on_1[3])), '409 spans_shards', 'one for two shards is refused');
    is($import->(q{}, "$free_on_1[3],too,wide")->{json}{row}, 2, 'a bad row is named');
    is($import->(q{}, $free_on_1[4])->{status},                  201,                'one for one is imported');
    is($router->shard(1)->sql(q{SELECT sale_id FROM seckill.sales WHERE name = 'Cup' ORDER BY 1}), join("\n", @free_on_1[ 1, 2, 4 ]), 'there');
    is($router->shard(0)->sql(q{SELECT count(*) FROM seckill.sales WHERE name = 'Cup'}), 0, 'and nothing else was created');
};

subtest 'support searches all shards' => sub {
    my $get   = sub { $gateway->admin('GET', "/v1/admin$_[0]")->{json} };
    my $order = $router->sql("SELECT order_id FROM seckill_execute($lamp, 'zoe')");
    $router->sql("SELECT seckill_confirm($lamp, $order, 'pi_zoe'), seckill_invite($kettle, '{zoe}')");
    is($get->("/search?q=$_")->{orders}[0]{buyer_id}, 'zoe', "for $_") for $order, 'pi_zoe';
    my $zoe = $get->('/search?q=zoe')->{buyers}[0];
    is("$zoe->{orders}[0]{sale_id} $zoe->{invitations}[0]{sale_id}", "$lamp $kettle", 'and for a buyer');
    is($get->("/sales/$shoe/orders?q=ann")->{orders}[0]{sale_id},    $small,          'a group lists its orders');
};

subtest 'a buyer is forgotten everywhere or nowhere' => sub {
    is($router->sqlstate(q{SELECT seckill_forget('ann')}),             '55006', 'Ann has a hold on shard 1');
    is(scalar @{ $gateway->request('GET', '/v1/orders', buyer => 'ann')->{json}{orders} }, 2, 'so she keeps her name on shard 0 too');
    $router->sql(q{SELECT seckill_confirm(sale_id, order_id) FROM seckill_orders_of('ann')});
    is($router->sql(q{SELECT seckill_forget('ann')}),                  2,       'once she has paid');
    is($router->sql(q{SELECT count(*) FROM seckill_orders_of('ann')}), 0,       'she is gone');
};

$router->check_ok;
done_testing;
