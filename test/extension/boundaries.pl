# The ways round a grant that PostgreSQL offers, each tried by a role that lacks the grant.
# sql/privileges.sql has the grants themselves.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::Gateway;
use Test::More;

my $DENIED = '42501';
my $shop   = Seckill::Cluster->start_new('shop');
$shop->sql(<<'SQL');
CREATE ROLE stranger LOGIN;
CREATE ROLE seller LOGIN;
CREATE ROLE settler LOGIN;
CREATE ROLE manager LOGIN;
CREATE ROLE analyst LOGIN IN ROLE pg_read_all_data;
CREATE ROLE heir LOGIN IN ROLE seller;
CREATE ROLE tenant LOGIN;
CREATE DATABASE rented OWNER tenant;
SELECT seckill_grant('seller', 'sell'), seckill_grant('settler', 'settle'), seckill_grant('manager', 'manage');
SELECT seckill_create_sale(1, 'Kettle', 5, hold => '1 day'), seckill_create_sale(2, 'Camera', 5, gate => 'token');
SELECT seckill_execute(1, 'ann');
SELECT seckill.account_create('ann@example.com', 'hash', sha256('cookie'), '1 day');
SQL

# The output, or the SQLSTATE of the first error.
sub as {
    my ($role, $sql, $database) = @_;
    my (undef, $output, $error) =
      $shop->psql($database // 'postgres', "\\set VERBOSITY sqlstate\n$sql", extra_params => ["--username=$role"]);
    return $error =~ /ERROR: +(\w{5})/ ? $1 : $output . $error;
}

note 'even a manager is not the owner';
my %forbidden = (
    'write through a view'          => q{UPDATE seckill.orders SET state = 'confirmed'},
    'erase the record of changes'   => 'DELETE FROM seckill.changes',
    'copy the secrets'              => 'COPY seckill.secrets TO STDOUT',
    'read the answers to captchas'  => 'TABLE seckill.challenges',
    'lock the stock'                => 'BEGIN; LOCK seckill.lanes',
    'lock it through a view'        => 'BEGIN; LOCK seckill.sales',
    'lock an order through a view'  => 'SELECT FROM seckill.orders FOR UPDATE',
    'move the order ids'            => q{SELECT setval('seckill.order_ids', 1)},
    'call a private function'       => 'SELECT seckill.change_stock(1, 1, 1)',
    'plant an object in the schema' => 'CREATE TABLE seckill.planted ()',
    'index the orders'              => 'CREATE INDEX ON seckill.order_data (price)',
    'stop calls at a test point'    => q{SET seckill.pause_at = 'before_set_bit'},
    'turn the worker off'           => 'ALTER ROLE manager SET seckill.expiry_worker = off',
    'drop the extension'            => 'DROP EXTENSION seckill',
    'borrow a trigger function'     => 'CREATE TEMP TABLE t (sale_id bigint); '
      . 'CREATE TRIGGER t AFTER DELETE ON t FOR EACH ROW EXECUTE FUNCTION seckill.sale_written()',
);
is(as('manager', $forbidden{$_}), $DENIED, "it cannot $_") for sort keys %forbidden;

$shop->sql('ANALYZE');
is(as('manager', q{SELECT count(*) FROM pg_stats WHERE schemaname = 'seckill'}), 0, 'statistics show it no private values');

note 'between the accesses';
is(as($_, q{SELECT seckill.account_attempt('ann@example.com', 'address')}), $DENIED, "a $_ gets no password hash")
  for qw(seller settler);
is(as('seller', q{SELECT seckill_release(1, order_id, 'bob') FROM seckill_result(1, 'ann')}),
    'no_such_order', 'a seller cannot release a hold in the wrong name');
is(as('seller', 'GRANT EXECUTE ON FUNCTION seckill_execute_batch TO stranger') . as('stranger', q{SELECT seckill_execute_batch(1, '{x}')}),
    "psql:<stdin>:2: WARNING:  01007$DENIED", 'nor pass its access on');
is(as('heir', q{SELECT result FROM seckill_execute(1, 'bob')}), 'ok', 'a member of its role may sell');
is(as('seller', q{BEGIN READ ONLY; SELECT seckill_execute(1, 'cy')}), '25006', 'but not in a read-only transaction');

# Functions in an argument or a condition run as the caller, before or after the owner's part.
is(as('seller', <<'SQL'), 'seller', 'a caller\'s own function never runs as the owner');
CREATE FUNCTION pg_temp.who() RETURNS text LANGUAGE sql COST 0.001 AS 'SELECT current_user::text';
SELECT seckill_execute(1, pg_temp.who()) \gset
SELECT buyer_id FROM seckill_result(1, pg_temp.who()) WHERE buyer_id = pg_temp.who();
SQL

my $connected = $shop->session(extra_params => ['--username=seller'], on_error_stop => 0);
$connected->query_safe(q{PREPARE buy AS SELECT result FROM seckill_execute(1, 'ann'); EXECUTE buy});
$shop->sql(q{SELECT seckill_revoke('seller', 'sell')});
$connected->query('EXECUTE buy');
like($connected->{stderr}, qr/permission denied/, 'a revocation reaches a connected session and its prepared statement');
$connected->quit;

note 'PostgreSQL\'s own roles';
is(as('analyst', 'SELECT count(*) FROM seckill.secrets'), 2,       'pg_read_all_data reads the secrets, as it does any table');
is(as('analyst', q{SELECT seckill_execute(1, 'cy')}),     $DENIED, 'but cannot sell');

note 'between databases';
is(as('tenant', 'CREATE EXTENSION seckill', 'rented'), $DENIED, 'a database\'s owner cannot install the extension');
as('tenant', 'CREATE SCHEMA seckill', 'rented');
my $superuser = $shop->sql('SELECT current_user');
is(as($superuser, 'CREATE EXTENSION seckill', 'rented'), '42P06', 'nor have it installed into a schema that it owns');
as('tenant', 'DROP SCHEMA seckill', 'rented');
$shop->safe_psql('rented', <<'SQL');
CREATE EXTENSION seckill;
SELECT seckill_grant('tenant', 'manage');
SQL
is(as('tenant', 'SELECT count(*) FROM seckill.stats', 'rented'), 0, 'its manager sees no other database\'s calls');
my $token = as('tenant', <<'SQL', 'rented');
SELECT seckill_create_sale(2, 'Camera', 0, gate => 'token'), seckill_sold_out(2), seckill_reset_cache() \gset
SELECT token FROM seckill_expose(2, 'cy');
SQL
like($token, qr/\A[[:xdigit:]]+\z/, 'it can make a token for its own sale 2');
is(as('manager', "SELECT result FROM seckill_execute(2, 'cy', '$token')"), 'bad_token', 'which opens no other sale 2');
is(as('manager', 'SELECT seckill_sold_out(2)'),                            'f',         'whose bit is its own');
is(as('manager', q{SELECT calls FROM seckill.stats WHERE result = 'ok'}),  3,           'as are its counts');
is(as('tenant',  'TABLE seckill.sales'),                                   $DENIED,     'an access is for one database');

note 'the gateway';
my $gateway = Seckill::Gateway->start($shop, admin => 1);
is($gateway->request('GET', '/v1/admin/sales', headers => { Authorization => 'Bearer ' . Seckill::Gateway::ADMIN_TOKEN })->{status},
    404, 'the buyers\' port has no admin routes, even with the token');
is($gateway->admin('GET', '/v1/admin/sales', headers => { Authorization => 'Bearer ' . Seckill::Gateway::jwt('admin') })->{status},
    401, 'a buyer\'s token is no admin token');
$shop->sql(q{SELECT seckill_revoke('gateway', 'sell')});
my $refusal = $gateway->buy(1, 'dee');
is($refusal->{json}{code}, 'database_error', 'a gateway that loses its access sells nothing');
unlike($refusal->{content}, qr/permission/, 'and keeps the reason from the buyer');
like($gateway->log_text, qr/permission denied/, 'for its log');
$shop->check_ok;

done_testing;
