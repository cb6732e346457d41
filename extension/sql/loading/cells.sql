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
    RETURN CASE
        -- Each number has its unit, but for h:mm:ss at the end; or it is ISO 8601's PT15M.
        WHEN cell ~* '^([0-9]+([.][0-9]{1,2})? ?[a-z]+,? ?)*([0-9]+(:[0-9]{2}){2}([.][0-9]+)?)?$'
             OR cell ~* '^P(T?[0-9.]+[a-z])+$' THEN upper(cell)
        ELSE seckill.refuse_cell(cell, 'is not a clear length of time',
                                 'give the unit, as in 15 minutes or 0:15:00')
    END;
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

CREATE OR REPLACE FUNCTION seckill.read_time(cell text, zone text, zones jsonb) RETURNS timestamptz
LANGUAGE plpgsql AS $$
DECLARE
    date text := substring(cell FROM '^[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}(?![0-9])');
    rest text := lower(substr(cell, length(date) + 1));
    clock text := coalesce(
        substring(rest FROM '^[t ][0-9]{1,2}(?::[0-9]{2}){1,2}(?:[.][0-9]+)?(?: ?[ap]m(?![a-z]))?'), '');
    wall_clock timestamp;
BEGIN
    IF lower(cell) = 'infinity' THEN
        RETURN 'infinity';
    ELSIF date IS NULL THEN
        PERFORM seckill.refuse_cell(
            cell, CASE WHEN cell ~ '^[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]' THEN 'is ambiguous'
                       ELSE 'is not a time in ISO 8601' END,
            'write the year first, as in 2099-11-05 10:00 +01:00');
    END IF;
    wall_clock := translate(date, '/.', '--') || ' ' || substr(clock, 2);
    rest := replace(substr(rest, length(clock) + 1), ' ', '');

    IF rest = 'z' THEN
        RETURN wall_clock AT TIME ZONE 'UTC';
    ELSIF rest ~ '^(utc|gmt)?[-+]([0-9]{1,2}(:[0-9]{2}){0,2}|[0-9]{4})$'
          AND (clock <> '' OR rest ~ '^[ug]') THEN
        RETURN to_char(wall_clock, 'YYYY-MM-DD HH24:MI:SS.US ') || ltrim(rest, 'utcgm');
    ELSIF rest <> '' AND NOT zones ? rest THEN
        PERFORM seckill.refuse_cell(cell, 'does not end in a clear zone',
                                    'give an offset such as +01:00, or a name such as Europe/Berlin');
    ELSIF rest = '' AND zone IS NULL THEN
        PERFORM seckill.refuse_cell(cell, 'has no offset', 'add one, or give a time_zone');
    END IF;
    RETURN seckill.in_zone(cell, wall_clock, coalesce(zones ->> rest, zone));
END
$$;
COMMENT ON FUNCTION seckill.read_time IS 'private: a time with the year first, and a sure offset';

CREATE OR REPLACE FUNCTION seckill.read_cell(value jsonb, type regtype, zone text, zones jsonb)
RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    cell text COLLATE "C" := value #>> '{}';
    number numeric;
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
        RETURN seckill.read_time(cell, zone, zones);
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
END
$$;
COMMENT ON FUNCTION seckill.read_cell IS 'private: a cell as a literal of its setting''s type';
