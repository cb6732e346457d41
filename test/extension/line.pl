# The line with real clocks, crowds, the worker, a crash, a dump and replicas.
# With MODES=unloaded there is no worker, and a client sweeps as the gateway would.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::Crowd;
use Test::More;

my $has_worker = ($ENV{MODES} // q{}) ne 'unloaded';
my $shop       = Seckill::Cluster->start_new('shop', preload => $has_worker, init => { allows_streaming => 'logical' });
my $sweeper    = $has_worker ? undef : Seckill::Crowd->start($shop, ['SELECT pg_sleep(0.1); SELECT seckill_sweep()'], clients => 1);

note 'a crowd enters across the opening, and the worker draws and makes offers';
$shop->sql(q{SELECT seckill_create_sale(1, 'Kettle', 5, '2100-01-01', hold => '1 hour', allocation => 'draw')});
my $crowd = Seckill::Crowd->start(
    $shop,
    [
        'SELECT seckill_enter(1, :buyer::text), pg_sleep(0.005)',
        q{SELECT seckill_enter_batch(1, ARRAY[:dice % 50, :dice / 50 % 50]::text[]), pg_sleep(0.005)},
        q{SELECT seckill_leave(1, (:dice % 50)::text), pg_sleep(0.005)},
    ],
    clients => 4
);
$shop->wait_until('SELECT waiting > 100 FROM seckill.sales');

# An entrant's terms cannot be changed, so this stands for the clock. It waits for their shared locks.
$shop->sql(<<'SQL');
BEGIN;
LOCK seckill.draw_data IN EXCLUSIVE MODE;
UPDATE seckill.draw_data SET due_at = clock_timestamp() + '0.3 seconds';
UPDATE seckill.sale_data SET starts_at = due_at FROM seckill.draw_data;
COMMIT;
SQL
$shop->wait_until('SELECT (SELECT max(place) FROM seckill.entries) > entries + 50 FROM seckill.draws');
$crowd->finish_ok('nobody meets an error');
$shop->wait_until('SELECT held = 5 FROM seckill.sales');
is($shop->sql('SELECT count(*) FROM seckill.entries WHERE place IS NULL AND state <> $$left$$'), 0, 'everybody has a place');
is($shop->sql(q{SELECT min(place) > (SELECT serving FROM seckill.sales) FROM seckill.entries WHERE state = 'waiting'}),
    't', 'and nobody was passed over');
$shop->check_ok;

note 'the worker offers a unit however it comes back, even if it hears nothing of that';
my $A_HOLD = q{FROM (SELECT * FROM seckill.orders WHERE state = 'held' LIMIT 1) o};
my %routes = (
    expiry       => "SELECT seckill_extend(1, order_id, now()) $A_HOLD",
    cancellation => "SELECT seckill_cancel(1, order_id) $A_HOLD",
    leaving      => "SELECT seckill_leave(1, buyer_id) $A_HOLD",
    return       => "SELECT seckill_confirm(1, order_id, 'card'), seckill_return(1, order_id, 1, 'parcel') $A_HOLD",
    restock      => 'SELECT seckill_restock(1, 1)',
    'prepared transaction' =>
      q{BEGIN; SELECT seckill_restock(1, 1); PREPARE TRANSACTION 'kettle'; SELECT pg_sleep(0.5); COMMIT PREPARED 'kettle'},
);
for my $route (sort keys %routes) {
    my $next    = $shop->sql(q{SELECT min(place) FROM seckill.entries WHERE state = 'waiting'});
    my $serving = $shop->sql('SELECT serving FROM seckill.sales');
    $shop->sql($routes{$route});
    $shop->wait_until("SELECT serving > $serving FROM seckill.sales");
    is($shop->sql('SELECT serving FROM seckill.sales'), $next, "$route: the next in line has the offer");
}
ok($shop->poll_query_until('postgres', 'SELECT count(*) = 0 FROM seckill.chores'), 'and then has nothing to look at');
$sweeper->finish_ok('the sweeps meet no error') if $sweeper;

note 'a draw is cut short by a crash, and is lost to a dump and a standby that are from before it';
$shop->sql(<<'SQL');
SELECT seckill_create_sale(2, 'Mug', 0, '2100-01-01', hold => '1 hour', allocation => 'draw', beacon => 'a die');
SELECT count(*) FROM seckill_enter_batch(2, ARRAY(SELECT generate_series(1, 500)::text));
UPDATE seckill.sale_data SET starts_at = now() WHERE sale_id = 2;
UPDATE seckill.draw_data SET due_at = now() WHERE line_id = 2;
SQL
my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
$shop->command_ok([ 'pg_dump', '--format=custom', "--file=$dump", 'postgres' ], 'pg_dump runs');

$shop->backup('backup');
my $standby = bless PostgreSQL::Test::Cluster->new('standby'), 'Seckill::Cluster';
$standby->init_from_backup($shop, 'backup');

my $OUTCOME = q{SELECT seckill_draw(2, '6');
                SELECT md5(string_agg(buyer_id, ',' ORDER BY place)) FROM seckill.entries WHERE sale_id = 2};
my $operator = $shop->session;
my $outcome  = $operator->query_safe("BEGIN; $OUTCOME");
like($outcome, qr/\A500\n\w{32}\z/, 'all are drawn');
is($shop->sql('SELECT secret FROM seckill.draws WHERE sale_id = 2'), q{}, 'the secret is not shown before the commit');
$shop->stop('immediate');
$operator->quit;
$shop->start;
is($shop->sql($OUTCOME), $outcome, 'after the crash the outcome is the same');

$shop->sql('CREATE DATABASE copy');
$shop->command_ok([ 'pg_restore', '--jobs=3', '--exit-on-error', '--dbname=copy', $dump ], 'pg_restore runs');
my $copy = $shop->in_database('copy');
is($copy->sql($OUTCOME),                                       $outcome, 'and so it is in the copy');
is($copy->sql(q{SELECT place FROM seckill_enter(2, 'later')}), 501,      'whose line goes on');
$standby->start;
is($standby->sql($OUTCOME), $outcome, 'and after a failover');
$_->check_ok for $shop, $copy, $standby;

note 'a logical subscriber leaves draws and offers to its publisher';
$standby->sql('CREATE DATABASE subscriber');
$shop->sql('CREATE DATABASE publisher; ALTER DATABASE publisher SET seckill.expiry_worker = off');
my ($publisher, $subscriber) = ($shop->in_database('publisher'), $standby->in_database('subscriber'));
$_->sql('CREATE EXTENSION seckill') for $publisher, $subscriber;
$publisher->sql(<<'SQL');
SELECT seckill_create_sale(1, 'Mug', 1, hold => '1 hour', allocation => 'draw');
SELECT seckill_create_sale(2, 'Tray', 0, hold => '1 hour', allocation => 'waitlist');
SELECT seckill_enter(id, buyer) FROM generate_series(1, 2) id, unnest('{ann,bob}'::text[]) buyer;
SELECT seckill_restock(2, 1);
CREATE PUBLICATION everything FOR ALL TABLES;
SQL
$subscriber->sql(qq{CREATE SUBSCRIPTION shop CONNECTION '@{[ $shop->connstr ]} dbname=publisher' PUBLICATION everything});
$subscriber->wait_until(q{SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel});
is($subscriber->sql('SELECT seckill_sweep(), count(drawn_at) FROM seckill.draws'), '0|0', 'its sweep does nothing');
$publisher->sql('SELECT seckill_sweep()');
$subscriber->wait_until('SELECT sum(held) = 2 FROM seckill.sales');
$subscriber->check_ok('and it has what the publisher did');

note 'a code with 3 uses is redeemed by 50 buyers at once, each of whom sends it twice';
$shop->sql(q{SELECT seckill_create_sale(3, 'Tray', 5, '2100-01-01'), seckill_add_codes(3, '{FANS}', 3)});
Seckill::Crowd->start($shop, [q{SELECT seckill_redeem(3, (:client_id / 2 + :turn * 10)::text, 'fans')}], clients => 20, turns => 5)
  ->finish_ok('nobody meets an error');
is($shop->sql('SELECT used, (SELECT count(*) FROM seckill.invitations) FROM seckill.codes'), '3|3', 'three buyers, a use each');

done_testing;
