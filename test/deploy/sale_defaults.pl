# Safe defaults and codes over HTTP: on one server, and through a router.
use strict;
use warnings;
use utf8;

use Seckill::Cluster;
use Seckill::Gateway qw(verdict_of);
use Seckill::Router;
use Test::More;

sub try_defaults {
    my ($shop, @ids) = @_;
    my ($draw, $shoe, $size, $cap, $july) = @ids;
    my $gateway = Seckill::Gateway->start($shop, admin => 1, accounts => 'true', 'purchase-connections' => 1);
    my $admin   = sub { $gateway->admin($_[0], "/v1/admin$_[1]", json => $_[2] // {}) };

    $admin->(POST => '/sales', { sale_id => $draw, name => 'Console', stock => 5, allocation => 'draw', offer_hold => 3600 });
    $shop->wait_until("SELECT seckill_sweep() >= 0 AND drawn_at IS NOT NULL FROM seckill.draws WHERE sale_id = $draw");
    is($gateway->buy($draw, 'ann')->{json}{state}, 'held', 'a walk-in has to pay');

    $admin->(POST => '/groups', { group_id => $shoe, name => 'Shoe', per_buyer => 6, price => 130, currency => 'EUR', hold => 600 });
    my $member = $admin->(POST => '/sales', { sale_id => $size, name => 'Size', stock => 9, group_id => $shoe })->{json};
    is("@$member{qw(price currency per_buyer)}", '130 EUR 6', "a member has its group's price and limit");
    is(verdict_of($gateway->buy($size, 'ann', json => { max_price => 1 })), '409 price_changed', 'which is enforced');
    is($gateway->buy($size, 'ann', json => { quantity => 2 })->{status}, 201, 'and so is the limit');

    my %child = (sale_id => $cap, name => 'Child', stock => 1, group_id => $shoe);
    like($_->{json}{detail}, qr/hold must be set on group $shoe/, 'a shared setting is refused')
      for $admin->(POST => '/sales', { %child, hold => undef }), $admin->(PATCH => "/sales/$size", { hold => undef });

    $admin->(POST => '/sales', { sale_id => $cap, name => 'Cap', stock => 1, price => 100, currency => 'USD' });
    my $basket = $gateway->request('POST', '/v1/baskets', buyer => 'bob', json => { lines => [ map { { sale_id => $_ } } $size, $cap ] });
    is(verdict_of($basket), '409 mixed_currencies', 'a basket has one currency');
    is(verdict_of($admin->(PATCH => "/sales/$cap", { price => 95, currency => 'GBP' })), '409 terms_fixed', 'and so has a sale');

    $admin->(POST => '/sales', { sale_id => $july, name => 'Drop', stock => 1, starts_at => '2099-07-01T00:00:00Z' });
    $admin->(POST => "/sales/$july/close");
    is($admin->(PATCH => "/sales/$july", { ends_at => undef })->{json}{state}, 'scheduled', 'reopening keeps the schedule');

    my $redeem = sub { $gateway->request('POST', "/v1/sales/$july/redeem", buyer => $_[0], json => { code => 'GRÜN25' }) };
    $admin->(POST => "/sales/$july/codes", { codes => ['grün25'], uses => 50 });
    is($admin->(POST => "/sales/$july/codes", { codes => ['grün25'] })->{json}{added}, 0, 'a later list changes no code');
    is($redeem->('ann')->{status}, 200, 'which works in capitals');
    is($admin->(POST => "/sales/$july/codes/remove", { codes => ['Grün-25'] })->{json}{removed}, 1, 'until it is removed');
    is(verdict_of($redeem->('bob')), '403 bad_code', 'and then no more');

    $shop->sql("SELECT seckill_execute($size, 42)");
    is($shop->sql("SELECT count(*) FROM seckill_result($size, 42), seckill_orders_of(42)"), 1, 'a buyer may be a number');
    is($shop->sql('SELECT seckill_forget(43)'), 0, 'also for a call on every shard');

    my %eve   = (json => { login => 'eve@example.com', password => 'correct horse' });
    my $buyer = $gateway->request('POST', '/v1/accounts', %eve)->{json}{buyer_id};
    is($shop->sql(q{SELECT seckill_account_buyer('Eve@example.com')}), $buyer, 'an account is found');
    $admin->(POST => '/buyers/forget', { buyer_id => $buyer });
    is(verdict_of($gateway->request('POST', '/v1/sessions', %eve)), '401 bad_credentials', 'and goes with its buyer');
    return $gateway->stop;
}

subtest 'on one server' => sub { try_defaults(Seckill::Cluster->start_new('shop'), 1 .. 5) };

subtest 'through a router' => sub {
    plan skip_all => 'shards need the extension' if Seckill::Cluster->edition eq 'plain';
    my $router = Seckill::Router->start_new(shards => 2);
    try_defaults($router, $router->sale_ids_on(1));
};

done_testing;
