-- A code's spellings, terms and uses.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

SELECT seckill_create_sale(1, 'Kettle', 10, '2100-01-01');

-- Case, width, combining and invisible marks do not matter, whatever the locale. An accent does.
SELECT seckill_add_codes(1, ARRAY[U&'gr\00FCn25', 'TEA', U&'stra\00DFe', U&'\03BF\03B4\03CC\03C2', 'indirim',
                                  U&'\30AC\30A4\30C9', 'a\303b'], uses => 9);
SELECT n, seckill_redeem(1, 'buyer ' || n, code)
FROM unnest(ARRAY[U&'GR\00DCN25', U&'gru\0308n25', U&'\FF34\FF25\FF21', U&'t\200Ee\00ADa', 'STRASSE',
                  U&'\039F\0394\038C\03A3', U&'\0130ND\0130R\0130M', U&'\FF76\FF9E\FF72\FF84\FF9E', 'A\303B',
                  'grun25']) WITH ORDINALITY AS typed (code, n);
SELECT seckill_add_codes(1, ARRAY[U&'GR\00DCN 25', U&'\FF54ea']);
SELECT seckill_add_codes(1, ARRAY['fine', U&'\200E']);

-- A code that has leaked is removed, in any spelling. What it has given stays.
SELECT seckill_remove_codes(1, ARRAY[U&'GRU\0308N-25', U&'gr\00FCn25', 'tea', 'unknown']);
SELECT seckill_redeem(1, 'ann', 'tea'), result FROM seckill_expose(1, 'buyer 3');
SELECT action, details FROM seckill.changes ORDER BY change_id DESC LIMIT 1;
SELECT seckill_remove_codes(1, NULL);
SELECT seckill_remove_codes(99, '{tea}');
SELECT seckill_remove_codes(1, ARRAY(SELECT code FROM seckill.codes));

-- A code's terms change only when that is asked for.
PREPARE terms AS SELECT code, uses, used, starts_at = '2099-01-01' FROM seckill.codes ORDER BY code;
SELECT seckill_add_codes(1, '{club}', 50, '2099-01-01'), seckill_add_codes(1, '{club,solo}');
EXECUTE terms;
SELECT seckill_add_codes(1, '{club}', uses => 60), seckill_add_codes(1, '{solo}', starts_at => '2099-01-01');
EXECUTE terms;

-- Many uses are spread over lanes. Exactly that many are given, also when the number changes midway.
PREPARE crowd (int, int) AS
SELECT seckill_redeem(1, 'fan ' || n, 'club'), count(*) FROM generate_series($1, $2) n GROUP BY 1 ORDER BY 1;
EXECUTE crowd(1, 10);
SELECT count(*) FROM seckill.code_lanes;
EXECUTE terms;
SELECT seckill_add_codes(1, '{club}', uses => 45);
EXECUTE crowd(1, 70);
SELECT seckill_add_codes(1, '{club}', uses => 20), seckill_redeem(1, 'bob', 'club');
EXECUTE terms;
SELECT seckill_add_codes(1, '{club}', uses => 100), seckill_redeem(1, 'bob', 'club');
SELECT seckill_remove_codes(1, '{club}'), seckill_add_codes(1, '{club}');
SELECT count(*) FROM seckill.code_lanes;

-- A code that gives no head start spends no use, unless only the invited may buy.
SELECT seckill_create_sale(2, 'Mug', 10, '2090-01-01'), seckill_create_sale(3, 'Tray', 10),
       seckill_create_sale(4, 'Pan', 10, '2090-01-01', invite_only => true);
SELECT id, seckill_add_codes(id, '{late}', 5, CASE WHEN id <> 3 THEN timestamptz '2091-01-01' END),
       seckill_redeem(id, 'ann', 'late')
FROM generate_series(2, 4) id;
SELECT sale_id, used, (SELECT count(*) FROM seckill_invitation(sale_id, 'ann'))
FROM seckill.codes WHERE sale_id > 1 ORDER BY 1;

-- The lanes go with their sale.
SELECT seckill_add_codes(2, '{many}', 1000), seckill_redeem(2, 'bob', 'many'), seckill_drop_sale(2);
SELECT count(*) FROM seckill.code_lanes;
