-- Reading a spreadsheet's cells. PostgreSQL's own input functions guess: they take 05.11. for May,
-- UTC+8 for west of Greenwich, and 1.000 for one. These refuse whatever has two readings.

CREATE OR REPLACE FUNCTION seckill.refuse_cell(cell text, reason text, hint text) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RAISE invalid_parameter_value USING
        MESSAGE = format('"%s" %s: %s', left(cell, 100), reason, hint),
        SCHEMA = 'seckill', CONSTRAINT = 'invalid';
END
$$;
COMMENT ON FUNCTION seckill.refuse_cell IS 'private: raises 22023, saying how to write the cell';

CREATE OR REPLACE FUNCTION seckill.read_number(cell text) RETURNS numeric
LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE
        WHEN cell ~ '^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$' THEN seckill.refuse_cell(
            cell, 'is ambiguous',
            format('write %s, or %s0', translate(cell, '.,', ''), replace(cell, ',', '.')))
        WHEN cell ~ '^[-+]?([0-9]+|[0-9]*[.,][0-9]+)$' THEN replace(cell, ',', '.')
        WHEN cell ~ '^[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+([.][0-9]+)?$' THEN replace(cell, ',', '')
        WHEN cell ~ '^[-+]?[1-9][0-9]{0,2}([.][0-9]{3})+(,[0-9]+)?$' THEN translate(cell, ',.', '.')
        WHEN cell ~ '^[-+]?[1-9][0-9]{0,2}([ ''][0-9]{3})+([.,][0-9]+)?$'
            THEN translate(cell, ', ''', '.')
        ELSE seckill.refuse_cell(cell, 'is not a number', 'write digits alone, as in 1234.50')
    END;
END
$$;
COMMENT ON FUNCTION seckill.read_number IS 'private: a number with either decimal mark';

CREATE OR REPLACE FUNCTION seckill.read_interval(cell text) RETURNS interval
LANGUAGE plpgsql AS $$
BEGIN
    -- Each number has its unit, but for h:mm:ss at the end; or it is ISO 8601's PT15M.
    IF cell !~* '^([0-9]+([.][0-9]{1,2})? ?[a-z]+,? ?)*([0-9]+(:[0-9]{2}){2}([.][0-9]+)?)?$'
       AND cell !~* '^P(T?[0-9.]+[a-z])+$' THEN
        RAISE invalid_datetime_format;
    END IF;
    RETURN upper(cell);
END
$$;
COMMENT ON FUNCTION seckill.read_interval IS 'private: a length of time that names its units';

-- AT TIME ZONE would also take abbreviations, which name several zones, and POSIX's reversed signs.
CREATE OR REPLACE FUNCTION seckill.zone_names() RETURNS jsonb
LANGUAGE sql STABLE
RETURN (SELECT jsonb_object_agg(lower(name COLLATE "C"), name) FROM pg_timezone_names
        WHERE name IN ('UTC', 'GMT') OR name !~ '^(posix|localtime|Factory)'
              AND upper(name COLLATE "C") NOT IN (SELECT abbrev FROM pg_timezone_abbrevs));
COMMENT ON FUNCTION seckill.zone_names IS 'private: the IANA time zones, by name in lower case';

CREATE OR REPLACE FUNCTION seckill.in_zone(cell text, wall_clock timestamp, zone text)
RETURNS timestamptz
LANGUAGE plpgsql AS $$
DECLARE
    -- By the zone's offsets of the day before and the day after, as far as they hold at that time.
    readings CONSTANT timestamptz[] := ARRAY(
        SELECT DISTINCT reading
        FROM unnest('{-24 hours,24 hours}'::interval[]) shift,
             LATERAL (SELECT ((wall_clock + shift) AT TIME ZONE zone) - shift) AS r (reading)
        WHERE reading AT TIME ZONE zone = wall_clock);
BEGIN
    IF cardinality(readings) = 0 THEN
        PERFORM seckill.refuse_cell(cell, 'does not exist in ' || zone, 'the clocks go forward then');
    ELSIF cardinality(readings) > 1 THEN
        PERFORM seckill.refuse_cell(cell, 'is ambiguous in ' || zone,
                                    'the clocks go back then, so give an offset');
    END IF;
    RETURN readings[1];
END
$$;
COMMENT ON FUNCTION seckill.in_zone IS 'private: the one moment at which a zone''s clocks show this';

-- In 2099-11-05 or 5 Nov 2099 each part shows what it is. In 05.11.2099 it takes the date_order.
CREATE OR REPLACE FUNCTION seckill.read_date(cell text, parts text[], date_order text) RETURNS date
LANGUAGE plpgsql AS $$
DECLARE
    months CONSTANT text[] := '{jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec}';
    named CONSTANT int[] := ARRAY[array_position(months, left(parts[1], 3)),
                                  array_position(months, left(parts[2], 3))];
    numbers CONSTANT int[] := ARRAY[coalesce(named[1], parts[1]::int), coalesce(named[2], parts[2]::int),
                                    parts[3]::int];
BEGIN
    IF length(parts[1]) = 4 AND named[1] IS NULL THEN
        RETURN make_date(numbers[1], numbers[2], numbers[3]);
    END IF;
    date_order := CASE WHEN named[1] IS NOT NULL THEN 'mdy'
                       WHEN named[2] IS NOT NULL THEN 'dmy'
                       WHEN date_order IS NOT NULL THEN date_order
                       WHEN numbers[1] > 12 OR numbers[1] = numbers[2] THEN 'dmy'
                       WHEN numbers[2] > 12 THEN 'mdy'
                       ELSE seckill.refuse_cell(cell, 'has two readings',
                                                'write the year first, or give a date_order') END;
    RETURN CASE date_order WHEN 'dmy' THEN make_date(numbers[3], numbers[2], numbers[1])
                           ELSE make_date(numbers[3], numbers[1], numbers[2]) END;
END
$$;
COMMENT ON FUNCTION seckill.read_date IS 'private: the one date that three parts can mean';

-- What stands outside ASCII between the numbers of a date is Chinese for year, month and day.
CREATE OR REPLACE FUNCTION seckill.read_time(cell text, is_end boolean, customs jsonb)
RETURNS timestamptz
LANGUAGE plpgsql AS $$
DECLARE
    parts CONSTANT text[] := coalesce(
        regexp_match(lower(cell), '^([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?![0-9])(.*)'),
        regexp_match(lower(cell), '^([0-9]{4})[^ -~]+([0-9]{1,2})[^ -~]+([0-9]{1,2})[^ -~]+(.*)'),
        regexp_match(lower(cell), '^([0-9]{1,2}|[a-z]{3,9})[-/. ]+([0-9]{1,2}|[a-z]{3,9})[-/., ]+'
                                  '([0-9]{4})(?![0-9]),?(.*)'));
    clock CONSTANT text := coalesce(
        substring(parts[4] FROM '^[t ]?[0-9]{1,2}(?::[0-9]{2}){1,2}(?:[.][0-9]+)?(?: ?[ap]m(?![a-z]))?'), '');
    zone CONSTANT text := replace(substr(parts[4], length(clock) + 1), ' ', '');
    wall_clock timestamp;
BEGIN
    IF lower(cell) = 'infinity' THEN
        RETURN 'infinity';
    ELSIF parts IS NULL THEN
        RAISE invalid_datetime_format;
    END IF;
    wall_clock := seckill.read_date(cell, parts, customs ->> 'date_order')
                  + CASE WHEN clock <> '' THEN ltrim(clock, 't ') WHEN is_end THEN '24:00' ELSE '0:00' END::time;

    IF zone = 'z' THEN
        RETURN wall_clock AT TIME ZONE 'UTC';
    ELSIF zone ~ '^(utc|gmt)?[-+]([0-9]{1,2}(:[0-9]{2}){0,2}|[0-9]{4})$'
          AND (clock <> '' OR zone ~ '^[ug]') THEN
        RETURN to_char(wall_clock, 'YYYY-MM-DD HH24:MI:SS.US ') || ltrim(zone, 'utcgm');
    ELSIF zone <> '' AND NOT customs -> 'zones' ? zone THEN
        PERFORM seckill.refuse_cell(cell, 'does not end in a clear zone',
                                    'give an offset such as +01:00, or a name such as Europe/Berlin');
    ELSIF zone = '' AND customs ->> 'zone' IS NULL THEN
        PERFORM seckill.refuse_cell(cell, 'has no offset', 'add one, or give a time_zone');
    END IF;
    RETURN seckill.in_zone(cell, wall_clock, coalesce(customs -> 'zones' ->> zone, customs ->> 'zone'));
END
$$;
COMMENT ON FUNCTION seckill.read_time IS 'private: a time with a sure date and a sure offset';

CREATE OR REPLACE FUNCTION seckill.read_cell(value jsonb, setting text, type regtype, customs jsonb)
RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    cell text COLLATE "C" := value #>> '{}';
    number numeric;
    schema text;
BEGIN
    IF cell IS NULL OR type = 'jsonb'::regtype THEN
        RETURN cell::jsonb;
    ELSIF jsonb_typeof(value) IN ('object', 'array') THEN
        RETURN seckill.refuse_cell(cell, 'is not a single value', 'give a string or a number');
    ELSIF type = 'text'::regtype THEN
        RETURN seckill.trimmed(cell);
    ELSIF octet_length(cell) > 100 THEN
        RETURN seckill.refuse_cell(cell, 'is too long', 'a number or a time has at most 100 bytes');
    END IF;

    cell := seckill.plainly_typed(cell);
    IF lower(cell) IN ('none', 'null') THEN
        RETURN NULL;
    ELSIF type = 'timestamptz'::regtype THEN
        RETURN seckill.read_time(cell, setting = 'ends_at', customs);
    ELSIF type = 'interval'::regtype THEN
        RETURN seckill.read_interval(concat(cell, CASE jsonb_typeof(value) WHEN 'number' THEN 's' END));
    ELSIF type = 'boolean'::regtype THEN
        RETURN cell::boolean;
    END IF;

    number := CASE jsonb_typeof(value) WHEN 'number' THEN cell::numeric
                                       ELSE seckill.read_number(cell) END;
    RETURN CASE WHEN type = 'numeric'::regtype THEN number::text
                WHEN number <> trunc(number)
                    THEN seckill.refuse_cell(cell, 'is not a whole number', 'leave out the fraction')
                WHEN type = 'int'::regtype THEN number::int::text
                ELSE number::bigint::text
           END;
EXCEPTION WHEN data_exception THEN
    GET STACKED DIAGNOSTICS schema = SCHEMA_NAME;
    IF schema = 'seckill' THEN
        RAISE;
    END IF;
    -- PostgreSQL's own words name a type, and no remedy.
    RETURN CASE type
        WHEN 'jsonb'::regtype THEN seckill.refuse_cell(cell, 'is not JSON', 'write it as in {"sku": "K-1"}')
        WHEN 'boolean'::regtype THEN seckill.refuse_cell(cell, 'is neither yes nor no', 'write true or false')
        WHEN 'timestamptz'::regtype
            THEN seckill.refuse_cell(cell, 'is not a date and time', 'write it as in 2099-11-05 10:00')
        WHEN 'interval'::regtype THEN seckill.refuse_cell(cell, 'is not a clear length of time',
                                                          'give the unit, as in 15 minutes or 0:15:00')
        ELSE seckill.refuse_cell(cell, 'is too large', 'write a smaller number')
    END;
END
$$;
COMMENT ON FUNCTION seckill.read_cell IS 'private: a cell as a literal of its setting''s type';
