-- Groups, baskets, returns, the three kinds of line, presales and an erased buyer.
SELECT seckill_create_group(10, 'Quartet', stock => 6, per_buyer => 4, hold => '1 day');
SELECT seckill_create_sale(11, 'Adult', 6, per_buyer => NULL, price => 40, currency => 'EUR', group_id => 10),
       seckill_create_sale(12, 'Child', 6, per_buyer => 2, price => 15, currency => 'EUR', group_id => 10);
SELECT seckill_confirm(11, order_id, 'card-basket'), seckill_return(11, order_id, 1, 'desk')
FROM seckill_checkout('ann', '{11,12}', '{2,1}', request_id => 'basket') WHERE n = 1;
SELECT seckill_checkout('bob', '{11,12}', request_id => 'basket');

SELECT seckill_create_sale(20, 'Boot', 1, hold => '1 day', allocation => 'waitlist'), seckill_execute(20, 'ann');
SELECT seckill_enter(20, buyer) FROM unnest('{bob,cat}'::text[]) AS buyer;
SELECT seckill_create_sale(21, 'Console', 2, starts_at => now() + interval '1 day', hold => '1 day', allocation => 'draw');
SELECT seckill_enter(21, buyer) FROM unnest('{ann,bob,cat}'::text[]) AS buyer;
SELECT seckill_create_sale(22, 'Gala', 9, starts_at => now() + interval '1 day', allocation => 'room', pace => 60),
       seckill_enter(22, 'ann');

SELECT seckill_create_sale(30, 'Record', 5, starts_at => now() + interval '1 day');
SELECT seckill_invite(30, '{ann}', starts_at => now()), seckill_add_codes(30, '{FAN}', uses => 2, starts_at => now());
SELECT seckill_redeem(30, 'bob', 'fan');

SELECT seckill_create_sale(31, 'Pin', 2), seckill_execute(31, 'gone'), seckill_forget('gone');
