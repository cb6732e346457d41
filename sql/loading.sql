-- Loading sales from a spreadsheet.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

SET timezone = 'UTC';
SET datestyle = 'ISO, MDY';
SET intervalstyle = 'postgres';

-- Columns are read by name, however it is spelt. A member may stand above its group.
SELECT seckill_load('[
    {" Sale ID": " 41 ", "NAME": " Size 41\n", "stock": "1 000", "groupId": "10", "per-buyer": "", "": ""},
    {},
    {"sale_id": "", "name": "", "stock": " "},
    {"sale_id": "", "group_id": 10, "name": "Shoe", "stock": "", "hold": "15 min", "allocation": "Draw",
     "starts_at": "2099-11-11 00:00", "invite_only": "Yes"},
    {"per_buyer": null, "price": 1.234, "stock": 5, "name": "Tea", "\ufeffsale_id": 1, "group_id": null,
     "details": {"sku": "T"}}]', ' asia/shanghai ');
SELECT sale_id, name, stock, per_buyer, price, details, group_id FROM seckill.sales ORDER BY 1;
SELECT group_id, stock, hold, allocation, starts_at, invite_only FROM seckill.groups;

-- What one cell is read as, or the fields of the error.
CREATE FUNCTION pg_temp.read(name text, cell text, zone text DEFAULT NULL, date_order text DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    value text;
    code text;
    blamed text;
BEGIN
    PERFORM seckill_load(jsonb_build_array(
        '{"sale_id": 2, "name": "Mug", "stock": 1}' || jsonb_build_object(name, cell)), zone, date_order);
    SELECT (to_jsonb(s) || details) ->> read.name INTO value FROM seckill.sales s WHERE sale_id = 2;
    PERFORM seckill_drop_sale(2);
    RETURN value;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS code = CONSTRAINT_NAME, blamed = COLUMN_NAME;
    RETURN concat_ws(' ', SQLSTATE, code, blamed, SQLERRM);
END
$$;

SELECT cell, pg_temp.read('starts_at', cell) FROM unnest(ARRAY[
    '2099-11-11T00:00:00Z', '2099-11-11 00:00 +08:00', '2099-11-11t00:00:00.5-0330', '2099-11-11 00:00 UTC+8',
    '2099-11-11 00:00 GMT-5', '2099/11/5  9:30 PM Europe/Berlin', '2099-11-11 00:00 utc',
    '05.11.2099', '11/05/2099 10:00 +01', '2099-11-11 00:00', '2099-11-11 00:00 CST', '2099-11-11-05',
    '2099-02-30 00:00Z', 'tomorrow', '73000']) cell;

-- Berlin's clocks go forward on 29 March 2099, and back on 25 October.
SELECT cell, pg_temp.read('starts_at', cell, 'Europe/Berlin') FROM unnest(ARRAY[
    '2099-07-01', '2099-03-29 01:59', '2099-03-29 02:30', '2099-03-29 03:00', '2099-10-25 02:30',
    '2099-10-25 02:30+02', '2099-10-25 03:00']) cell;
SELECT zone, pg_temp.read('starts_at', '2099-07-01', zone) FROM unnest('{UTC,UTC+8,EST,Mars/Olympus}'::text[]) zone;

-- A date may have its year last. If it then has two readings, it takes a date_order.
SELECT cell, date_order, pg_temp.read('starts_at', cell, 'UTC', date_order) FROM (VALUES
    ('27.11.2099 09:00', NULL), ('11/27/2099, 9:00 PM', NULL), ('5.5.2099', NULL), ('5-Nov-2099', NULL),
    ('November 5, 2099 10:00', 'dmy'), ('June 5 2099', NULL), ('2099年11月5日 9:00', NULL), ('05.11.2099', NULL),
    ('05.11.2099', 'DMY'), ('05/11/2099', 'mdy'), ('27.11.2099', 'mdy'), ('27.11.99', NULL), ('5 Okt 2099', NULL),
    ('2099-11-05', 'ymd')) AS cells (cell, date_order);

-- A sale that ends on a day ends as that day does, even one of 25 hours.
SELECT cell, pg_temp.read('ends_at', cell, 'Europe/Berlin')
FROM unnest('{2099-11-30,30.11.2099 UTC,2099-10-25,2099-11-30 00:00}'::text[]) cell;

SELECT cell, pg_temp.read('price', cell) FROM unnest(ARRAY[
    '19.90', '19,90', '1,234.50', '1.234,50', U&'1\202F234,5', '1''234.50', '0.125', '1,000,000', '１９', 'none',
    '1.234', '1,234', '$5', '1e3', 'NaN', '1,23,4', '-1']) cell;
SELECT cell, pg_temp.read('stock', cell) FROM unnest(ARRAY['50.0', '1.000', '2.5', '99999999999999999999', '']) cell;
SELECT cell, pg_temp.read('hold', cell) FROM unnest(ARRAY[
    '15 Minutes', '1h 30m', '0:15:00', '1 day 02:00:00', 'pt15m', '1.5 hours', '15', '15:00', '1 hour 30', '3 moons']) cell;
SELECT pg_temp.read(name, cell) FROM (VALUES
    ('details', '{"sku": "M"}'), ('details', '{sku}'), ('details', '[1]'), ('list_price', '29,90'),
    ('description', 'Holds tea'), ('invite_only', 'FALSCH'), ('gate', 'moat'),
    ('stok', '5'), ('Stock', '5'), ('group_id', '99'), ('sale_id', '1')) AS cells (name, cell);

-- One bad row, and nothing is created. Empty rows count, so the number is the spreadsheet's.
SELECT seckill_load('[{"sale_id": 2, "name": "Mug", "stock": 1}, {}, {"sale_id": 2, "name": "Jug", "stock": 1}]');
SELECT count(*) FROM seckill.sales;

-- Every unknown column is named at once.
SELECT seckill_load('[{"Title": "Mug", "Handle": "mug", "Tags": ""}, {"name": "Jug", "Variant Price": "5"}]');

-- A member that lacks its sale_id would be a group.
SELECT seckill_load('[{"group_id": 20, "name": "Boot"}, {"group_id": 20, "name": "Size 42", "stock": 5}]');
SELECT seckill_load('[{"group_id": 10, "name": "Size 42", "stock": 5}]');

-- A file with no header has its first sale for column names.
SELECT seckill_load('[{"3": "4", "Camera": "Tea", "50": "2000"}]');
SELECT seckill_load('[["3", "Camera", "50"]]');
SELECT seckill_load('{"sale_id": 3}');
SELECT seckill_load(NULL);
SELECT seckill_load('[]');
