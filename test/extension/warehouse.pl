# Orders flow by logical replication to a warehouse that does not have the extension.
use strict;
use warnings;

use Seckill::Cluster;
use Test::More;

my $shop = Seckill::Cluster->start_new('shop', init => { allows_streaming => 'logical' });
$shop->sql(<<'SQL');
SELECT seckill_create_sale(1, 'Kettle', 2000, hold => '1 day', price => 19.90, currency => 'EUR');
SELECT seckill_execute(1, 'ann');

CREATE ROLE warehouse LOGIN REPLICATION;
GRANT USAGE ON SCHEMA seckill TO warehouse;
GRANT SELECT ON seckill.order_data TO warehouse;
CREATE PUBLICATION orders
FOR TABLE seckill.order_data (sale_id, order_id, buyer_id, quantity, price, currency, state, created_at)
WITH (publish = 'insert, update');
SQL

my $warehouse = PostgreSQL::Test::Cluster->new('warehouse');
$warehouse->init(extra => [ '--encoding=UTF8', '--no-locale' ]);
$warehouse->start;
$warehouse->safe_psql('postgres', <<"SQL");
CREATE SCHEMA seckill;
CREATE TABLE seckill.order_data (
    sale_id bigint, order_id bigint, buyer_id text, quantity int, price numeric, currency text,
    state text, created_at timestamptz, PRIMARY KEY (sale_id, order_id));
CREATE SUBSCRIPTION orders
CONNECTION 'host=@{[ $shop->host ]} port=@{[ $shop->port ]} dbname=postgres user=warehouse' PUBLICATION orders;
SQL
$warehouse->wait_for_subscription_sync($shop, 'orders');

my $orders = 'SELECT sale_id, order_id, buyer_id, quantity, price, currency, state, created_at '
  . 'FROM seckill.order_data ORDER BY order_id';

sub in_warehouse {
    my ($query) = @_;
    $shop->wait_for_catchup('orders');
    return $warehouse->safe_psql('postgres', $query);
}

is(in_warehouse('SELECT buyer_id, price FROM seckill.order_data'), 'ann|19.90', 'an earlier order is copied');

$shop->sql(<<'SQL');
SELECT seckill_execute_batch(1, ARRAY(SELECT 'crowd ' || generate_series(1, 1000)));
SELECT seckill_execute_batch(1, '{bob,cy,dee}');
SELECT seckill_confirm(1, order_id, 'payment') FROM seckill_result(1, 'ann');
SELECT seckill_cancel(1, order_id) FROM seckill_result(1, 'bob');
SELECT seckill_extend(1, order_id, clock_timestamp() + '50 ms') FROM seckill_result(1, 'cy');
BEGIN; SELECT seckill_execute(1, 'undone'); ROLLBACK;
BEGIN; SAVEPOINT s; SELECT seckill_execute(1, 'undone'); ROLLBACK TO s; SELECT seckill_execute(1, 'eve'); COMMIT;
BEGIN; SELECT seckill_execute(1, 'fay'); PREPARE TRANSACTION 'fay'; COMMIT PREPARED 'fay';
SQL
$shop->wait_until(q{SELECT state FROM seckill_result(1, 'cy')}, 'expired');
is(
    in_warehouse(q{SELECT buyer_id, state FROM seckill.order_data WHERE buyer_id !~ '^crowd' ORDER BY 1}),
    join("\n", qw(ann|confirmed bob|cancelled cy|expired dee|held eve|held fay|held)),
    'payments, refunds and expiries follow, and rollbacks do not'
);
is(in_warehouse($orders), $shop->sql($orders), 'a batch arrives whole');

$warehouse->stop;
is($shop->buy(1, 'gus'), 'ok', 'the shop sells while the warehouse is down');
$warehouse->start;
my $all = $shop->sql($orders);
is(in_warehouse($orders), $all, 'and the warehouse catches up');

$shop->sql(q{SELECT seckill_cancel(1, order_id) FROM seckill.orders WHERE state = 'held'});
$all = $shop->sql($orders);
$shop->sql(q{SELECT seckill_refunded(refund_id, 'paid') FROM seckill.refunds; SELECT seckill_drop_sale(1, sold) FROM seckill.sales});
is(in_warehouse($orders), $all, 'the warehouse keeps the orders of a dropped sale');

$shop->sql('CREATE PUBLICATION everything FOR ALL TABLES');
is($shop->sqlstate(<<'SQL'), '00000', 'no table lacks the replica identity that a publication of all tables needs');
SELECT seckill_subscribe('mailer');
SELECT seckill_create_sale(2, 'Toaster', 1, gate => 'captcha');
SELECT seckill_expose(2, 'ann', challenge, '0') FROM seckill_challenge(2, 'ann');
SELECT seckill_alter_sale(2, gate => 'open');
SELECT seckill_execute(2, 'ann');
SELECT seckill_acknowledge('mailer', event_id) FROM seckill_events('mailer');
SELECT seckill.account_attempt('ann@example.com', 'address');
SELECT seckill.account_create('ann@example.com', 'hash', sha256('cookie'), '1 day');
SELECT seckill_account_drop('ann@example.com');
SELECT seckill_drop_sale(2);
SQL

done_testing;
