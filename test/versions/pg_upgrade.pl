# A shop moves to a new major version of PostgreSQL in the middle of its sales.
# `make test-pg-upgrade` runs this, with the new installation in NEW_POSTGRESQL.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Seckill::Cluster;
use Test::More;

my $old = Seckill::Cluster->start_new('old');
$old->sql(<<'SQL');
CREATE ROLE shop LOGIN;
SELECT seckill_grant('shop', 'sell');
SELECT seckill_subscribe('mailer');
SELECT seckill_create_sale(1, 'Kettle', 3, hold => '1 day', price => 19.90, currency => 'EUR');
SELECT seckill_create_sale(2, 'Toaster', 1);
SELECT seckill_create_sale(3, 'Camera', 5, gate => 'token', token_ttl => '1 day');
SELECT seckill_execute_batch(1, '{ann,bob}', request_ids => '{a,b}');
SELECT seckill_confirm(1, order_id, 'payment-1') FROM seckill_result(1, 'ann');
SELECT seckill_execute(2, 'cy', request_id => 'c');
SELECT seckill_acknowledge('mailer', event_id) FROM seckill_events('mailer', 1);
SELECT seckill.account_create('dee@example.com', 'hash', sha256('cookie'), '1 day');
SQL
my $token = $old->sql(q{SELECT token FROM seckill_expose(3, 'dee')});

my $everything = <<'SQL';
SET timezone = 'UTC';
SELECT * FROM seckill.sales ORDER BY sale_id;
SELECT * FROM seckill.orders ORDER BY order_id;
SELECT * FROM seckill.changes ORDER BY change_id;
SELECT * FROM seckill_events('mailer');
SELECT * FROM seckill.session_find(ARRAY[sha256('cookie')]);
SQL
my $before = $old->sql($everything);

# This hold lapses while no server runs a worker.
$old->append_conf('postgresql.conf', 'seckill.expiry_worker = off');
$old->restart;
$old->sql(<<'SQL');
CREATE DATABASE outlet;
\connect outlet
CREATE EXTENSION seckill;
SELECT seckill_create_sale(1, 'Lamp', 1, hold => '1 ms');
SELECT seckill_execute(1, 'eve');
SQL
my $old_bindir = $old->config_data('--bindir');
$old->stop;

my $new = bless PostgreSQL::Test::Cluster->new('new', install_path => $ENV{NEW_POSTGRESQL}), 'Seckill::Cluster';
$new->init(extra => [ '--encoding=UTF8', '--no-locale', $new->pg_version >= 18 ? '--no-data-checksums' : () ]);
$new->append_conf('postgresql.conf', q{shared_preload_libraries = 'seckill'});
cmp_ok($new->pg_version->major, '>', $old->pg_version->major, 'the new server is of a later major version');

chdir $new->basedir or die "cannot enter the new cluster's directory: $!\n";
my @pg_upgrade = (
    $new->installed_command('pg_upgrade'), '--no-sync',
    "--old-bindir=$old_bindir",            '--socketdir=' . $new->host,
    '--old-datadir=' . $old->data_dir,     '--new-datadir=' . $new->data_dir,
    '--old-port=' . $old->port,            '--new-port=' . $new->port,
);
ok(run_log(\@pg_upgrade), 'pg_upgrade runs with the library preloaded on both sides')
  or die map { slurp_file($_) } glob $new->data_dir . '/pg_upgrade_output.d/*/log/*.log';
chdir $ENV{TMPDIR} or die "cannot leave the new cluster's directory: $!\n";
$new->start;

is($new->sql($everything), $before, 'sales, orders, changes, events and sessions are as they were');
$new->check_ok;

is($new->buy(2, 'fay'), 'sold_out', 'the toaster is still sold out');
is($new->sql(q{SELECT result FROM seckill_execute(2, 'cy', request_id => 'c')}), 'replayed', 'its winner can retry');
is($new->sql(qq{SET ROLE shop; SELECT result FROM seckill_execute(3, 'dee', '$token')}),
    'ok', 'a role and a token from before still buy');
is($new->sqlstate('SET ROLE shop; SELECT seckill_restock(1, 1)'), '42501', 'the role has gained nothing');
is($new->sqlstate(q{CREATE ROLE stranger; SET ROLE stranger; SELECT seckill_execute(1, 'x')}), '42501', 'nor has PUBLIC');
is($new->sql(q{SELECT seckill_confirm(1, order_id, 'payment-2') FROM seckill_result(1, 'bob')}),
    'confirmed', 'Bob pays for the hold that he got before');
is($new->sql('SELECT buyer_id FROM seckill.orders ORDER BY order_id DESC LIMIT 1'), 'dee', 'order ids go on rising');
is($new->sql(q{SELECT string_agg(buyer_id, ' ') FROM seckill_events('mailer')}),
    'bob ann cy dee bob', 'new events follow those that were waiting');
ok($new->poll_query_until('outlet', 'SELECT state FROM seckill.orders', 'expired'),
    'the worker finds the hold that lapsed meanwhile');
like($new->safe_psql('postgres', q{SELECT extconfig::regclass[] FROM pg_extension WHERE extname = 'seckill'}),
    qr/order_data/, 'pg_dump will still take the orders');
$new->check_ok;

done_testing;
