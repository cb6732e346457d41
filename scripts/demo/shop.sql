-- The demo's shop: a role for each program, and what it sells.
CREATE EXTENSION seckill;

CREATE ROLE gateway LOGIN;
SELECT seckill_grant('gateway', 'sell'), seckill_grant('gateway', 'accounts');
CREATE ROLE dashboard LOGIN;
SELECT seckill_grant('dashboard', 'manage');
CREATE ROLE checkout LOGIN;
SELECT seckill_grant('checkout', 'settle');

CREATE FUNCTION pg_temp.details(list_price text, svg_base64 text, description text) RETURNS jsonb
RETURN jsonb_build_object('list_price', list_price, 'description', description,
                          'picture', 'data:image/svg+xml;base64,' || svg_base64);

\set headphones `base64 --wrap=0 scripts/demo/headphones.svg`
SELECT seckill_create_sale(1, 'Aria wireless headphones', 500,
    ends_at => now() + interval '1 day', hold => '10 minutes', price => 79.00, currency => 'USD',
    details => pg_temp.details('199.00', :'headphones',
                               'Over-ear and noise-cancelling, with 40 hours on a charge.'));

\set camera `base64 --wrap=0 scripts/demo/camera.svg`
SELECT seckill_create_sale(2, 'Field 35 film camera', 50,
    starts_at => now() + interval '3 minutes', gate => 'captcha', price => 129.00, currency => 'USD',
    details => pg_temp.details('289.00', :'camera',
                               'A pocket rangefinder with a sharp 35 mm lens.'));

-- The one that the crowd comes for.
\set watch `base64 --wrap=0 scripts/demo/watch.svg`
SELECT seckill_create_sale(3, 'Meridian automatic watch', :units, price => 99.00, currency => 'USD',
    details => pg_temp.details('349.00', :'watch',
                               'Self-winding, with a steel case and a sapphire crystal.'));

-- One pair for each buyer, whatever the size. Size 40 has gone already.
\set shoe `base64 --wrap=0 scripts/demo/shoe.svg`
SELECT seckill_create_group(10, 'Stride running shoe', per_buyer => 1, hold => '10 minutes',
    details => pg_temp.details('140.00', :'shoe', 'A light trainer for the road, in European sizes.'));
SELECT seckill_create_sale(size, size::text, pairs, group_id => 10, price => 89.00, currency => 'USD')
FROM (VALUES (39, 12), (40, 1), (41, 20), (42, 25), (43, 20), (44, 2)) AS sizes (size, pairs);
SELECT seckill_confirm(40, order_id, 'pretend') FROM seckill_execute(40, 'dora');

\ir concert.sql
