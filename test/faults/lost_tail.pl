# A busy shop is put back in time, by a lagging standby or by a dump. Its last orders are lost, but
# payers and the consumer still hold their ids, and none of those may come to mean another's.
use strict;
use warnings;

use lib 'test/faults/lib';

use Faults::Audit;
use Faults::Pair;
use Faults::Shop;
use PostgreSQL::Test::Utils;
use Test::More;

my %MUST_BE_EMPTY = (
    'no order id was told to two buyers' =>
      q{SELECT order_id FROM told WHERE what = 'order' GROUP BY 1 HAVING count(DISTINCT (sale_id, buyer_id, key)) > 1},
    'no event id was given to two events' =>
      q{SELECT key FROM told WHERE what = 'event' GROUP BY 1 HAVING count(DISTINCT (sale_id, order_id, answer)) > 1},
    "no payment met a stranger's order" =>
      q{SELECT order_id FROM told t JOIN seckill.orders o USING (order_id) WHERE what = 'payment' AND t.buyer_id <> o.buyer_id},
);

# $fall_behind leaves the second server with the present state, and $take_over makes it the only one.
sub lose_the_tail {
    my ($pair, $fall_behind, $take_over) = @_;
    my $shop = Faults::Shop->open_for_business($pair->primary, seed => $ENV{SEED} // 1, map { $_ => $pair->address } qw(east west));
    my $sell_on = sub { $shop->wait_for_tally(ok => $shop->tally->{ok} + 300, payments => ($shop->tally->{payments} // 0) + 10) };

    $sell_on->();
    $fall_behind->();
    $sell_on->();
    $pair->primary->lose_power;
    $take_over->();
    $shop->move_to($pair->standby);
    $sell_on->();
    $shop->wind_down;

    Faults::Audit::read_journals($shop);
    cmp_ok($shop->value(q{SELECT count(*) FROM told WHERE what = 'order' AND order_id NOT IN (SELECT order_id FROM seckill.orders)}),
        '>', 0, 'orders were lost');
    is_deeply($shop->db->selectcol_arrayref("$MUST_BE_EMPTY{$_} LIMIT 5"), [], $_) for sort keys %MUST_BE_EMPTY;
    return $pair->standby->check_ok;
}

subtest 'a lagging standby is promoted' => sub {
    my $pair = Faults::Pair->start('lagging', is_synchronous => 0);
    lose_the_tail($pair, sub { $pair->stop_replication }, sub { $pair->standby->promote });
};

subtest 'a dump is restored' => sub {
    my $pair = Faults::Pair->start('restored', is_synchronous => 0);
    my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
    my $copy = $pair->standby->in_database('template1');
    my $restore = sub {
        $pair->primary->command_ok([ qw(pg_dump --format=custom postgres --file), $dump ], 'the shop is dumped');

        # The second server has the roles, and loads the dump under another name, where nobody looks.
        $copy->promote;
        $copy->sql('DROP DATABASE postgres WITH (FORCE); CREATE DATABASE copy');
        $copy->command_ok([ qw(pg_restore --jobs=2 --exit-on-error --dbname=copy), $dump ], 'and restored');
    };
    lose_the_tail($pair, $restore, sub { $copy->sql('ALTER DATABASE copy RENAME TO postgres') });
};

done_testing;
