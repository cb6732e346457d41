-- Codes as a C locale stored them, two of which are one today; a member with no price; and a draw and
-- a sale that were closed before their opening.
SELECT seckill_create_sale(1000, 'Kettle', 10, '2100-01-01');
SELECT seckill_add_codes(1000, ARRAY[U&'gr\00FCn25'], 3), seckill_add_codes(1000, ARRAY[U&'GR\00DCN25'], 1),
       seckill_add_codes(1000, '{club}', 100);
SELECT seckill_redeem(1000, 'early', U&'gr\00FCn25'), seckill_redeem(1000, 'earlier', 'club');

SELECT seckill_create_group(1010, 'Shoe', per_buyer => 6),
       seckill_create_sale(1011, 'Size', 5, group_id => 1010);

SELECT seckill_create_sale(1020, 'Print', 1, '2099-01-01', allocation => 'draw', hold => '1 hour', pace => 5),
       seckill_create_sale(1021, 'Mug', 1, '2099-01-01', pace => 5, offer_hold => '1 hour');
SELECT seckill_alter_sale(1021, starts_at => '2100-01-01'), seckill_enter(1020, 'entrant');
SELECT seckill_close(1020), seckill_close(1021);

-- As a gateway of 0.1.0 registered it.
SELECT seckill_account_register('+4407700900789', 'hash', sha256('old spelling'), '1 day');
