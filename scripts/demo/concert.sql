-- A small hall with an aisle, which adults and children share. Some of its seats have gone already.
\set cello `base64 --wrap=0 scripts/demo/concert.svg`
SELECT seckill_create_group(50, 'An evening of string quartets', stock => 0, per_buyer => 6,
    hold => '10 minutes', currency => 'USD',
    details => jsonb_build_object('picture', 'data:image/svg+xml;base64,' || :'cello', 'description',
                                  'Take the best seats that are left, or choose yours on the map.'));
SELECT seckill_create_sale(51, 'Adult', 0, group_id => 50, price => 40.00),
       seckill_create_sale(52, 'Child', 0, group_id => 50, price => 15.00);
SELECT seckill_add_seats(50, jsonb_agg(jsonb_build_object(
           'label', r || '-' || n, 'row', r, 'position', n + (n > 7)::int, 'rank', ascii(r) + abs(n - 5) / 3)))
FROM unnest('{A,B,C,D,E,F}'::text[]) AS r, generate_series(1, 10) AS n;
SELECT seckill_confirm(51, order_id, 'pretend')
FROM seckill_execute_batch(51, '{emil,faye,gus,hana}', quantities => '{2,4,3,2}');
