# With no worker and no gateway, a buyer who would be refused sweeps that sale. A scheduler can do it all.
use strict;
use warnings;

use Seckill::Cluster;
use Test::More;

my $LAPSE = q{SELECT count(seckill_extend(sale_id, order_id, now())) FROM seckill.orders WHERE state = 'held'};

for my $edition ($ENV{EDITION} // qw(native plain)) {
    my $shop = Seckill::Cluster->start_new($edition, edition => $edition, preload => 0);
    $shop->sql(<<~"SQL");
        SELECT seckill_create_sale(id, 'Kettle', 1, hold => '1 hour') FROM generate_series(1, 4) id;
        SELECT seckill_create_group(10, 'Shoe', 1, hold => '1 hour');
        SELECT seckill_create_sale(id, 'Size', 1, group_id => 10) FROM generate_series(11, 12) id;
        SELECT seckill_create_sale(20, 'Mug', 1, hold => '1 hour', allocation => 'waitlist');
        SELECT seckill_execute(id, 'ann') FROM unnest('{1,2,3,4,11,20}'::int[]) id;
        SELECT seckill_enter(20, 'cat');
        SQL
    is($shop->buy(1, 'bob'), 'sold_out', "$edition: a live hold keeps its unit");
    $shop->sql($LAPSE);
    is($shop->buy(1, 'bob'), 'ok',    'the next buyer gets the unit of a lapsed one');
    is($shop->stock(2),      '0|1|0', 'and leaves other sales alone');
    is($shop->buy(2, 'ann'), 'ok',    'a buyer is not held to a limit by their own');
    is($shop->sql(q{SELECT string_agg(result, ' ') FROM seckill_checkout('bob', '{3,12}')}),
        'ok ok', q{a basket sweeps each item's sale, and its group});
    is($shop->buy(20, 'bob'),                                       'sold_out', 'the line still comes first');
    is($shop->sql(q{SELECT state FROM seckill_entry(20, 'cat')}), 'offered',  'and is served');

    $shop->sql(<<~'SQL');
        SELECT seckill_create_sale(21, 'Concert', 0, hold => '1 hour', allocation => 'waitlist');
        SELECT seckill_enter(21, 'cat');
        SELECT seckill_add_seats(21, '[{"label": "1"}, {"label": "2"}, {"label": "3"}]');
        SQL
    my $book = q{SET statement_timeout = '1 min'; SELECT result FROM seckill_book('bob', '{21}', '{1}')};
    is($shop->sql($book), 'seat_taken', 'a booking loses the seat that its own sweep offers to the line');
    $shop->sql($LAPSE);
    is($shop->sql($book), 'ok', 'and gets that of a lapsed hold, though others are free');

    $shop->sql(<<~'SQL');
        SELECT seckill_create_sale(22, 'Play', 0, max_attempts => 2, attempt_window => '1 hour');
        SELECT seckill_add_seats(22, '[{"label": "1"}, {"label": "2"}]'), seckill_book('ann', '{22}', '{1}');
        SQL
    is(join(q{ }, map { $shop->sql(q{SELECT result FROM seckill_book('bob', '{22}', '{1}')}) } 1 .. 3),
        'seat_taken seat_taken rate_limited', 'asking for a taken seat is an attempt');

    $shop->sql(qq{SELECT seckill_create_sale(23, 'Lamp', 1, hold => '1 hour'), seckill_execute(23, 'ann'); $LAPSE;
                  ALTER TABLE seckill.order_data ADD CONSTRAINT kept CHECK (sale_id <> 23 OR state = 'held')});
    is($shop->buy(23, 'bob'), 'sold_out', 'a hold that cannot expire makes a refusal, and no error');
    $shop->sql('ALTER TABLE seckill.order_data DROP CONSTRAINT kept');

    my $first = $shop->session;
    $shop->sql($LAPSE);
    $first->query_safe(q{BEGIN; SELECT seckill_execute(1, 'dan')});
    is($shop->buy(2, 'eve'), 'sold_out', 'one buyer sweeps at a time, and nobody waits for them');
    $first->query_safe('COMMIT');

    # Whoever a buyer waited for after their sweep might be waiting for the rows that it changed.
    $shop->sql(<<~"SQL");
        SELECT seckill_create_sale(id, 'Jug', 1, hold => '1 hour') FROM generate_series(24, 26) id;
        SELECT seckill_create_sale(27, 'Opera', 0, per_buyer => 2, hold => '1 hour');
        SELECT seckill_add_seats(27, '[{"label": "1"}, {"label": "2"}, {"label": "3"}]');
        SELECT seckill_book('ann', '{27}', '{1}');
        SELECT seckill_execute(24, 'ann'), seckill_execute(26, 'ann');
        $LAPSE;
        SQL
    my $impatient = q{SET lock_timeout = '2s'; SELECT string_agg(result, ' ') FROM};
    $first->query_safe(q{BEGIN; SELECT seckill_execute(25, 'dan')});
    is( eval { $shop->sql(qq{$impatient seckill_checkout('bob', '{24,25}')}) },
        'sold_out not_bought',
        'a buyer who has swept keeps their refusal rather than wait for a unit');
    is($shop->stock(24), '1|0|0', 'and their sweep stands');
    if ($edition eq 'plain') {
        $first->query_safe(q{SELECT seckill.lock_buyers('{26}', '{bob}')});
        is(eval { $shop->sql(qq{$impatient seckill_execute(26, 'bob')}) }, 'sold_out', 'or for a batch that has them');
    }
    $first->query_safe('ROLLBACK');
    $first->query_safe(q{BEGIN; SELECT FROM seckill.unit_data WHERE pool_id = 27 AND label = '2' FOR UPDATE});
    is(eval { $shop->sql(qq{$impatient seckill_book('bob', '{27,27}', '{1,2}')}) }, 'seat_taken', 'or for a seat');
    $first->query_safe('COMMIT');
    $first->quit;

    is( $shop->sql(qq{SELECT seckill_sweep(); SELECT seckill_execute(4, 'bob'); $LAPSE;
                      SELECT CASE WHEN result = 'sold_out' OR seckill.swept_at() < clock_timestamp() - interval '10 s'
                                  THEN 'left to it' END FROM seckill_execute(4, 'cat')}) =~ s/.*\n//sr,
        'left to it', 'nobody does while something else sweeps');
    $shop->sql(q{SELECT setval('seckill.sweep_clock', last_value - 10000) FROM seckill.sweep_clock});
    is($shop->buy(3, 'eve'), 'ok', 'until that has stopped for ten seconds');

    # Each batch of offers is made to take half a second, so that no one statement could make them all.
    $shop->sql(<<~'SQL');
        SELECT seckill_create_sale(30, 'Tray', 0, hold => '1 hour', allocation => 'waitlist');
        SELECT count(*) FROM seckill_enter_batch(30, ARRAY(SELECT generate_series(1, 10000)::text));
        SELECT seckill_restock(30, 10000);
        CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.5); RETURN NULL; END';
        CREATE TRIGGER dawdle AFTER INSERT ON seckill.order_data FOR EACH ROW
        WHEN (NEW.buyer_id ~ '[05]00$') EXECUTE FUNCTION dawdle();
        SQL
    $shop->sqlstate(q{SET statement_timeout = '4s'; CALL seckill_keep_sweeping('1 hour')});
    is($shop->sql('SELECT held BETWEEN 500 AND 9500 FROM seckill.sales WHERE sale_id = 30'),
        't', q{a scheduler's statement keeps the steps that it made before its timeout});
    $shop->check_ok;
    $shop->stop;
}

done_testing;
