# Many shops on one server, each in its own database, with fewer worker slots than databases.
use strict;
use warnings;

use Seckill::Cluster;
use Test::More;

# Two slots: the launcher's, and one for all the databases.
my $server = Seckill::Cluster->start_new('server',
    settings => { max_worker_processes => 2, max_logical_replication_workers => 0, max_parallel_workers => 0 });
my @shops = map { "shop_$_" } 1 .. 8;

sub lapse_a_hold {
    my ($database, $buyer_id) = @_;
    return $server->safe_psql($database, "SELECT result FROM seckill_execute(1, '$buyer_id')");
}

sub has_expired {
    my ($database) = @_;
    return $server->poll_query_until($database, 'SELECT available FROM seckill.sales', 1);
}

$server->sql(q{SELECT seckill_create_sale(1, 'Kettle', 1, hold => '1 ms')});
$server->sql("CREATE DATABASE $_ TEMPLATE postgres STRATEGY file_copy") for @shops;
$server->sql('CREATE DATABASE without_seckill');

is_deeply([ map { lapse_a_hold($_, 'ann') } @shops ], [ ('ok') x @shops ], 'Ann holds the kettle of eight shops');
is_deeply([ grep { has_expired($_) } @shops ],        \@shops,             'one slot expires all her holds');
ok(!$server->log_contains(qr/WARNING|ERROR|FATAL/), 'without a complaint');

note 'one database is broken, and another is locked';
my ($broken, $locked, @healthy) = @shops;
$server->safe_psql($broken, <<'SQL');
BEGIN;
SELECT seckill_execute(1, 'bob');
ALTER TABLE seckill.order_data ADD CONSTRAINT never_expired CHECK (state <> 'expired') NOT VALID;
COMMIT;
SQL
my $migration = $server->background_psql($locked);
$migration->query_safe(q{BEGIN; SELECT seckill_execute(1, 'bob'); LOCK seckill.order_data});
$server->wait_for_log(qr/violates check constraint "never_expired"/);
lapse_a_hold($_, 'bob') for @healthy;
is_deeply([ grep { has_expired($_) } @healthy ], \@healthy, 'neither keeps the slot from the others');

$migration->query_safe('COMMIT');
$migration->quit;
$server->safe_psql($broken, 'ALTER TABLE seckill.order_data DROP CONSTRAINT never_expired');
$server->reload;
ok(has_expired($broken) && has_expired($locked), 'both catch up afterwards');

for my $table (qw(unit_data block_hints)) {
    $server->safe_psql($locked, <<~'SQL');
        SELECT seckill_create_sale(2, 'Play', 0, hold => '1 hour');
        SELECT seckill_add_seats(2, '[{"label": "1"}]'), seckill_execute(2, 'ann');
        SQL
    $migration = $server->background_psql($locked);
    $migration->query_safe("BEGIN; LOCK seckill.$table");
    $server->safe_psql($locked, q{SELECT seckill_extend(2, order_id, now()) FROM seckill_result(2, 'ann')});
    for my $round (1, 2) {
        lapse_a_hold($broken, "$table $round");
        ok(has_expired($broken), "nor does a lock on $table keep the slot");
    }
    $migration->query_safe('COMMIT');
    $migration->quit;
    $server->safe_psql($locked, 'SELECT seckill_drop_sale(2)');
}

my $closing = pop @healthy;
lapse_a_hold($closing, 'cy');
is($server->sqlstate("DROP DATABASE $closing"), '00000', 'a database can be dropped while a hold is due');

note 'no slot at all';
$server->append_conf('postgresql.conf', 'max_worker_processes = 1');
$server->restart;
is(lapse_a_hold('postgres', 'dee'), 'ok', 'selling goes on');
ok($server->wait_for_log(qr/cannot expire holds while no background worker slot is free\n.*max_worker_processes/),
    'the log names the setting');
is($server->sql('SELECT pg_sleep(0.001); SELECT seckill_expire()'), "\n1", 'seckill_expire() does the work instead');
is($server->safe_psql($_, 'SELECT * FROM seckill_check()'), q{}, "the books of $_ balance") for $broken, $locked;

done_testing;
