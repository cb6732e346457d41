-- Gives each account of 0.1.0, once, the logins that its owner's keystrokes make today. It is a trigger
-- because a dump of that version brings such rows with no update step.
--
-- 0.1.0 kept a trunk prefix after the country, dropped Italy's leading 0, left a domain in punycode,
-- and folded a sharp s. Its logins do not tell what was typed, and two may be the same today. So an
-- account keeps its login, and gains a key for each thing that it could have been.

-- RFC 3492, 6.2.
CREATE OR REPLACE FUNCTION seckill.from_punycode(label text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    parts CONSTANT text[] := regexp_match(label, '^xn--(?:([-a-z0-9]*)-)?([a-z0-9]+)$');
    points int[] := ARRAY(SELECT ascii(c) FROM string_to_table(parts[1], NULL) c);
    point int := 128;
    bias int := 72;
    damping int := 700;
    place int := 0;
    delta int := 0;
    weight int := 1;
    k int := 36;
    digit int;
    threshold int;
BEGIN
    FOR digit IN SELECT strpos('abcdefghijklmnopqrstuvwxyz0123456789', c) - 1
                 FROM string_to_table(parts[2], NULL) c LOOP
        delta := delta + digit * weight;
        threshold := least(greatest(k - bias, 1), 26);
        weight := weight * (36 - threshold);
        k := k + 36;
        CONTINUE WHEN digit >= threshold;

        point := point + (place + delta) / (cardinality(points) + 1);
        place := (place + delta) % (cardinality(points) + 1) + 1;
        points := points[:place - 1] || point || points[place:];
        delta := delta / damping + delta / damping / cardinality(points);
        bias := 0;
        WHILE delta > 455 LOOP
            delta := delta / 35;
            bias := bias + 36;
        END LOOP;
        bias := bias + 36 * delta / (delta + 38);
        SELECT 2, 0, 1, 36 INTO damping, delta, weight, k;
    END LOOP;
    RETURN coalesce((SELECT convert_from(string_agg(seckill.utf8(c), ''), 'UTF8') FROM unnest(points) c),
                    label);
EXCEPTION WHEN data_exception THEN
    RETURN label;
END
$$;
COMMENT ON FUNCTION seckill.from_punycode IS 'private: a label of a domain as people read it';

-- The countries are those of gateway/auth/phone.c.
CREATE OR REPLACE FUNCTION seckill.respelled_number(digits text) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    country CONSTANT text := coalesce(
        substring(digits FROM '^(1|7|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58])'),
        left(digits, 3));
    national CONSTANT text := substr(digits, length(country) + 1);
BEGIN
    RETURN country || CASE
        WHEN country = ANY ('{39,225,226,227,229,241,242,378,379}') THEN '0' || national
        WHEN country = '1' THEN ltrim(national, '01')
        WHEN country = '7' THEN regexp_replace(ltrim(national, '0'), '^8(?=.{10}$)0*', '')
        ELSE ltrim(national, '0')
    END;
END
$$;
COMMENT ON FUNCTION seckill.respelled_number IS 'private: what a number of 0.1.0 may be today';

CREATE OR REPLACE FUNCTION seckill.respell() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    respelled CONSTANT text := CASE
        WHEN NEW.login !~ '@' THEN seckill.respelled_number(ltrim(NEW.login, '+'))
        ELSE split_part(NEW.login, '@', 1) || '@' || array_to_string(ARRAY(
            SELECT seckill.from_punycode(label)
            FROM string_to_table(split_part(NEW.login, '@', 2), '.') label), '.')
    END;
BEGIN
    NEW.other_keys := ARRAY(SELECT seckill.login_key(NEW.login) UNION SELECT seckill.login_key(respelled));
    NEW.spelling := 2;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION seckill.respell IS 'private: fills in other_keys for an account of 0.1.0';

CREATE OR REPLACE TRIGGER respell BEFORE INSERT OR UPDATE ON seckill.accounts
FOR EACH ROW WHEN (NEW.spelling = 1) EXECUTE FUNCTION seckill.respell();
ALTER TABLE seckill.accounts ENABLE ALWAYS TRIGGER respell;
