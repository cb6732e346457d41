# An old snapshot neither slows the plain edition's entrants down, nor takes a place twice.
use strict;
use warnings;

use Seckill::Cluster;
use Test::More;

my $shop = Seckill::Cluster->start_new('shop', edition => 'plain', settings => { autovacuum => 'off' });
$shop->sql(q{SELECT seckill_create_sale(1, 'Kettle', 0, hold => '1 hour', allocation => 'waitlist')});

# As when a drawn entry has been changed, the line has its lock before anybody has taken a turn.
$shop->sql('SELECT seckill.reserve_turns(1)');

# The pages that the last of these entrants reads, each of whom has a transaction.
sub pages_read {
    my ($first, $last) = @_;
    return $shop->sql(<<~"SQL");
        DO \$\$ BEGIN FOR n IN $first .. $last - 1 LOOP PERFORM seckill_enter(1, n::text); COMMIT; END LOOP; END \$\$;
        CREATE TEMP VIEW pages AS
        SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class WHERE relnamespace = 'seckill'::regnamespace;
        BEGIN;
        SELECT sum AS before FROM pages \\gset
        SELECT ticket FROM seckill_enter(1, '$last') \\gset
        SELECT sum - :before FROM pages;
        COMMIT;
        SQL
}

my $report = $shop->session(on_error_stop => 0);
$report->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM seckill.entries');
my $at_first = pages_read(1, 300);
cmp_ok(pages_read(301, 2000), '<=', $at_first + 10, 'the 2,000th entrant reads about as much as the 300th');

sub sqlstate_of_entering {
    return scalar $report->query("SELECT seckill_enter(1, 'old');\n\\echo :SQLSTATE\nROLLBACK");
}

is(sqlstate_of_entering(), '40001', 'a snapshot from before the first entry cannot enter');
$report->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM seckill.entries');
$shop->sql(q{SELECT seckill_enter_batch(1, '{ann,bob}')});
is(sqlstate_of_entering(), '40001', 'nor can one from before the last');
$report->quit;

$shop->check_ok;
done_testing;
