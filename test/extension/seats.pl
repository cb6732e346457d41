# Seats and vouchers under a crowd, against a plain search of the hall, and after a restart.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::Crowd;
use Test::More;

my $shop = Seckill::Cluster->start_new('shop', settings => { 'seckill.expiry_worker' => 'off', fsync => 'off' });

# Rows of 14 with an aisle after the ninth. Ranks are equal in twos and threes, so that ties are common.
$shop->sql(<<~'SQL');
    CREATE FUNCTION plan_of(first_row int, last_row int) RETURNS jsonb LANGUAGE sql
    RETURN (SELECT jsonb_agg(jsonb_build_object('label', r || '-' || p, 'row', r, 'position', p + p / 10,
                                                'rank', r / 2 + abs(p - 7) / 3))
            FROM generate_series(first_row, last_row) r, generate_series(1, 14) p);
    CREATE FUNCTION any_live(id bigint, dice int) RETURNS SETOF seckill.orders LANGUAGE sql AS $$
        SELECT * FROM seckill.orders WHERE sale_id = id AND state IN ('held', 'confirmed') AND returned < quantity
        ORDER BY hashint8(order_id + dice) LIMIT 1
    $$;
    SQL

subtest 'every party gets a block that no other beats' => sub {
    my $seed = $ENV{SEED} // 1;
    is($shop->sql(<<~"SQL" . <<~'SQL'), '0|t', "in 400 turns from seed $seed");
        SELECT FROM setseed(0.$seed), seckill_create_sale(1, 'Hall', 0, per_buyer => NULL), seckill_add_seats(1, plan_of(1, 8)) \\g /dev/null
        SQL
        CREATE VIEW runs AS
        SELECT *, count(*) OVER run AS length, position - min(position) OVER run AS before
        FROM (SELECT *, position - row_number() OVER (PARTITION BY row_name ORDER BY position) AS start
              FROM seckill.units WHERE sale_id = 1 AND order_id IS NULL) u
        WINDOW run AS (PARTITION BY row_name, start);
        CREATE TABLE turns (is_best boolean, is_split boolean);
        CREATE PROCEDURE play(size int) LANGUAGE plpgsql AS $$
        DECLARE
            best text[];
            lengths bigint[] := ARRAY(SELECT length FROM runs WHERE before = 0 ORDER BY 1 DESC);
            won bigint;
        BEGIN
            SELECT array_agg(labels) INTO best FROM (
                SELECT labels, rank() OVER (ORDER BY score, (before = 1)::int + (length - before - size = 1)::int)
                FROM (SELECT *, (array_agg(label) OVER block)::text AS labels, sum(rank) OVER block AS score FROM runs
                      WINDOW block AS (PARTITION BY row_name, start ORDER BY position
                                       ROWS BETWEEN CURRENT ROW AND size - 1 FOLLOWING)) b
                WHERE before + size <= length) ranked WHERE rank = 1;
            SELECT order_id INTO won FROM seckill_execute(1, 'ann', quantity => size);
            INSERT INTO turns
            SELECT coalesce(units::text = ANY (best),
                            (SELECT count(DISTINCT (row_name, position - n))
                             FROM (SELECT *, row_number() OVER (ORDER BY row_name, position) AS n
                                   FROM seckill.units WHERE order_id = won) u)
                            = (SELECT min(i) FROM generate_subscripts(lengths, 1) i
                               WHERE size <= (SELECT sum(l) FROM unnest(lengths[:i]) l))),
                   best IS NULL
            FROM seckill.orders WHERE (sale_id, order_id) = (1, won);
        END $$;
        DO $$
        BEGIN
            FOR turn IN 1 .. 400 LOOP
                CALL play(1 + floor(6 * random() ^ 2)::int);
                PERFORM CASE WHEN random() < 0.5 THEN seckill_cancel(1, order_id)
                             ELSE seckill_return(1, order_id, 1, turn::text, units => units[1:1]) END
                FROM any_live(1, turn) WHERE (SELECT available FROM seckill.sales WHERE sale_id = 1) < 25 * random() + 10;
                COMMIT;
            END LOOP;
        END $$;
        SELECT count(*) FILTER (WHERE is_best IS NOT TRUE), count(*) > 150 AND count(*) FILTER (WHERE is_split) > 5 FROM turns;
        SQL
    $shop->check_ok;
};

subtest 'a crowd does all there is to do to one small hall' => sub {
    $shop->sql(<<~'SQL');
        SELECT seckill_create_group(10, 'Circus', 0, per_buyer => NULL, hold => '1 hour'),
               seckill_create_sale(11, 'Adult', 0, per_buyer => NULL, group_id => 10),
               seckill_create_sale(12, 'Child', 0, per_buyer => NULL, group_id => 10),
               seckill_add_seats(10, plan_of(1, 3)), seckill_subscribe('shop'),
               seckill_create_sale(20, 'Coupon', 0, per_buyer => NULL, hold => '1 hour'),
               seckill_add_vouchers(20, ARRAY(SELECT 'V' || generate_series(1, 200)));
        SQL
    my $seat  = q{(1 + :dice % 3) || '-' || (1 + :dice / 3 % 14)};
    my $other = q{(1 + (:dice + 1) % 3) || '-' || (1 + :dice / 50 % 14)};
    my $sale  = '11 + :dice % 2';
    my @free  = ("SELECT seckill_cancel(sale_id, order_id) FROM any_live($sale, :dice)") x 3;
    my $crowd = Seckill::Crowd->start(
        $shop,
        [
            "SELECT seckill_execute($sale, :buyer, quantity => 1 + :dice % 3)",
            q{SELECT count(*) FROM seckill_execute_many('{11,20,12}', ARRAY['a', 'b', 'c' || :buyer])},
            "SELECT count(*) FROM seckill_book('b' || :buyer, '{11,12,20}', ARRAY[$seat, $other, NULL])",
            "SELECT seckill_reseat(sale_id, order_id, ARRAY[$seat]) FROM any_live($sale, :dice) WHERE quantity = 1",
            "SELECT seckill_return(sale_id, order_id, 1, 'r' || :buyer) FROM any_live($sale, :dice) WHERE quantity > 1",
            "SELECT seckill_extend(sale_id, order_id, now()) FROM any_live($sale, :dice)",
            'SELECT seckill_expire()',
            q{SELECT seckill_confirm(sale_id, order_id, 'p' || order_id)
              FROM (SELECT * FROM seckill.orders WHERE sale_id > 10 AND state IN ('held', 'expired')
                    ORDER BY hashint8(order_id + :dice) LIMIT 1) o},
            'SELECT seckill_cancel(20, order_id) FROM any_live(20, :dice)',
            'SELECT 1 / (count(*) = 0)::int FROM seckill_check(10)',
            @free,
        ],
        turns => 120
    );
    $crowd->finish_ok('with no deadlock, and no snapshot in which an order lacks its seats');
    is($shop->sql(<<~'SQL'), 't|0', 'no voucher was shown to two orders');
        SELECT count(*) > 0, count(*) - count(DISTINCT label) FROM seckill.orders, unnest(units) label WHERE sale_id = 20
        SQL
    $shop->check_ok;
};

subtest 'the largest hall sells, and takes no more' => sub {
    $shop->sql(<<~'SQL');
        SELECT seckill_create_sale(30, 'Stadium', 0, per_buyer => 4),
               seckill_add_seats(30, (SELECT jsonb_agg(jsonb_build_object('label', n, 'row', n / 100, 'position', n % 100))
                                      FROM generate_series(1, 99999) n));
        SQL
    like(($shop->psql('postgres', q{SELECT seckill_add_seats(30, '[{"label": 1}, {"label": "a"}, {"label": "b"}]')}))[2],
        qr/row 3, column label: a sale may have at most 100000 seats/, 'the first seat too many is named');
    is($shop->sql(q{SELECT result, (SELECT stock FROM seckill.sales WHERE sale_id = 30) FROM seckill_execute(30, 'ann', quantity => 4)}),
        'ok|99999', 'and none was added');
    $shop->sql('SELECT seckill_drop_sale(30, if_sold => 4)');
};

subtest 'a hall grows after a restart, and leaves lastval() alone' => sub {
    $shop->restart;
    is($shop->sql(<<~'SQL'), "7\n14\n7", 'by a row');
        CREATE SEQUENCE own START 7;
        SELECT nextval('own');
        SELECT seckill_add_seats(1, plan_of(9, 9));
        SELECT lastval();
        SQL
    is($shop->sql(q{SELECT result FROM seckill_book('bob', '{1}', '{9-1}')}), 'ok', 'whose seats can be had');
    $shop->check_ok;
};

done_testing;
