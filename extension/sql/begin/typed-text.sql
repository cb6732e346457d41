-- Text as people type and paste it.
--
-- A literal outside ASCII would not load in every server encoding, so all of this works on the bytes
-- of UTF-8 in octal, as encode(..., 'escape') writes them.

CREATE OR REPLACE FUNCTION seckill.plain_bytes(typed text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- No-break, typographic and ideographic spaces, and the byte-order mark.
    spaces CONSTANT text :=
        $re$(?:\s|\\302\\240|\\342\\200\\2(?:0.|1[0-3]|57)|\\343\\200\\200|\\357\\273\\277)+$re$;
    dashes CONSTANT text := $re$\\342\\200\\22[0-5]|\\342\\210\\222|\\357\\274\\215$re$;
    bytes text COLLATE "C" := encode(convert_to(typed, 'UTF8'), 'escape');
BEGIN
    bytes := regexp_replace(regexp_replace(bytes, spaces, ' ', 'g'), dashes, '-', 'g');
    -- Full-width digits.
    bytes := regexp_replace(bytes, $re$\\357\\274\\22(.)$re$, $re$\1$re$, 'g');
    RETURN btrim(replace(replace(bytes, $re$\357\274\230$re$, '8'), $re$\357\274\231$re$, '9'));
END
$$;
COMMENT ON FUNCTION seckill.plain_bytes
IS 'private: the text trimmed, with ASCII''s digits and hyphens and single spaces, in octal';

CREATE OR REPLACE FUNCTION seckill.plainly_typed(typed text) RETURNS text
LANGUAGE sql STABLE RETURN convert_from(decode(seckill.plain_bytes(typed), 'escape'), 'UTF8');
COMMENT ON FUNCTION seckill.plainly_typed IS 'private: seckill.plain_bytes() as text';

CREATE OR REPLACE FUNCTION seckill.utf8(c int) RETURNS bytea
LANGUAGE sql IMMUTABLE
RETURN ltrim(int8send(
    CASE WHEN c < 128 THEN c
         ELSE (c & 63) + (c >> 6 & 63) * 256 + (c >> 12 & 63) * 65536 + (c >> 18) * 16777216
              + CASE WHEN c < 2048 THEN x'c080'::bigint WHEN c < 65536 THEN x'e08080'::bigint
                     ELSE x'f0808080'::bigint END
    END), decode('00', 'hex'));
COMMENT ON FUNCTION seckill.utf8 IS 'private: a code point in UTF-8, whatever the server''s encoding';
