# Support starts from what a customer gives them.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::Gateway qw(verdict_of);
use Test::More;

my $node    = Seckill::Cluster->start_new('shop');
my $gateway = Seckill::Gateway->start($node, admin => 1);

$node->sql(<<~'SQL');
    SELECT seckill_create_group(10, 'Boot', hold => '1 hour', price => 100, currency => 'EUR');
    SELECT seckill_create_sale(11, 'Size 42', 5, group_id => 10);
    SELECT seckill_create_sale(1, 'Laces', 5, hold => '1 hour', price => 2, currency => 'EUR');
    SELECT seckill_create_sale(2, 'Console', 1, hold => '1 hour', allocation => 'draw', starts_at => '2099-01-01Z');
    SELECT seckill_checkout('ann@example.com', '{1,11}');
    SELECT seckill_execute(1, min(order_id)) FROM seckill.orders;
    SELECT seckill_confirm(11, order_id, 'pi_1') FROM seckill.orders WHERE sale_id = 11;
    SELECT seckill_confirm(11, order_id, 'pi_twice') FROM seckill.orders WHERE sale_id = 11;
    SELECT seckill_enter(2, 'bob'), seckill_invite(10, '{bob,cy,dan}'), seckill_add_codes(10, '{FAN-1,FAN-2,VIP}');
    SQL
my $number = $node->sql('SELECT min(order_id) FROM seckill.orders');

sub get { my ($path) = @_; return $gateway->admin('GET', "/v1/admin$path")->{json} }

sub column {
    my ($rows, $name) = @_;
    return join q{,}, sort map { $_->{$name} } @$rows;
}

sub found {
    my ($sought) = @_;
    my $found = get("/search?q=$sought");
    return column($found->{buyers}, 'buyer_id') . q{|} . column($found->{orders}, 'sale_name');
}

is(found('+Ann@Example.com+'), 'ann@example.com|', 'an address finds its buyer, however a phone spelt it');
is(found($number),             "$number|Laces",    'a number can be a buyer and an order');
is(found("%23$number"),        '|Laces',           'with # it is an order');
is(found($_),                  '|Laces,Size 42',   "the payment $_ finds its whole basket") for qw(pi_1 pi_twice);
is(found($_),                  q{|},               'anything else finds nothing') for 'eve', '%25', '9' x 40, 'x' x 2000;
is(get('/search?q=+')->{member}, 'q', 'and a blank is refused');
is(column(get("/sales/10/orders?q=$_")->{orders}, 'sale_id'), 11, "a group's list finds $_ too") for qw(pi_1 ANN@example.com);

my $bob = get('/search?q=bob')->{buyers}[0];
is(join(q{|}, map { column($bob->{$_}, 'sale_name') } qw(orders entries invitations)),
    '|Console|Boot', 'a buyer without orders has their entries and invitations');

sub remove { my ($body) = @_; return $gateway->admin('POST', '/v1/admin/sales/2/entries/remove', json => $body) }
is(verdict_of(remove({ buyer => 'bob' })),          '400 invalid', 'taking a buyer out of line needs their id');
is(remove({ buyer_id => 'bob' })->{json}{result}, 'left',        'and then does');

my $page = get('/sales/11/invitations?limit=2');
is(column($page->{invitations}, 'buyer_id'), 'bob,cy', 'a member lists its group\'s invitations');
is(column(get("/sales/11/invitations?after=$page->{next}")->{invitations}, 'buyer_id'), 'dan', 'page by page');
is(column(get('/sales/10/codes?q=fan-')->{codes}, 'code'), 'FAN1,FAN2', 'codes are found by a part');

subtest 'only if_sold lets a deletion take paid orders' => sub {
    $node->sql(<<~'SQL');
        SELECT seckill_create_sale(3, 'Mug', 5, price => 5);
        SELECT seckill_confirm(3, order_id, 'pi_3') FROM seckill_execute(3, 'eve');
        SQL
    is(verdict_of($gateway->admin('DELETE', '/v1/admin/sales/3?if_state=open')), '409 paid_orders', 'no other condition');
    is($gateway->admin('DELETE', '/v1/admin/sales/3?if_sold=1')->{status},       204,               'that one does');
};

done_testing;
