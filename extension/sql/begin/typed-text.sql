-- Text as people type and paste it.
--
-- A literal outside ASCII would not load in every server encoding, so all of this works on the bytes
-- of UTF-8 in octal, as encode(..., 'escape') writes them.

CREATE OR REPLACE FUNCTION seckill.utf8(c int) RETURNS bytea
LANGUAGE sql IMMUTABLE
RETURN ltrim(int8send(
    CASE WHEN c < 128 THEN c
         ELSE (c & 63) + (c >> 6 & 63) * 256 + (c >> 12 & 63) * 65536 + (c >> 18) * 16777216
              + CASE WHEN c < 2048 THEN x'c080'::bigint WHEN c < 65536 THEN x'e08080'::bigint
                     ELSE x'f0808080'::bigint END
    END), decode('00', 'hex'));
COMMENT ON FUNCTION seckill.utf8 IS 'private: a code point in UTF-8, whatever the server''s encoding';

CREATE OR REPLACE FUNCTION seckill.plain_bytes(typed text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- No-break, typographic and ideographic spaces, and the byte-order mark.
    spaces CONSTANT text :=
        $re$(?:\s|\\302\\240|\\342\\200\\2(?:0.|1[0-3]|57)|\\343\\200\\200|\\357\\273\\277)+$re$;
    dashes CONSTANT text := $re$\\342\\200\\22[0-5]|\\342\\210\\222$re$;
    -- U+FF01 to U+FF5E, which are in the order of ASCII.
    full_width CONSTANT text := $re$\\357\\27(?:4\\2..|5\\2[0-2].|5\\23[0-6])$re$;
    bytes text COLLATE "C" := encode(convert_to(typed, 'UTF8'), 'escape');
    wide bytea;
BEGIN
    LOOP
        wide := decode(substring(bytes FROM full_width), 'escape');
        EXIT WHEN wide IS NULL;
        bytes := replace(bytes, encode(wide, 'escape'), encode(
            seckill.utf8(get_byte(wide, 1) % 2 * 64 + get_byte(wide, 2) % 64 + 32), 'escape'));
    END LOOP;
    RETURN btrim(regexp_replace(regexp_replace(bytes, spaces, ' ', 'g'), dashes, '-', 'g'));
END
$$;
COMMENT ON FUNCTION seckill.plain_bytes
IS 'private: the text trimmed, with ASCII for full-width forms, dashes and spaces, in octal';

CREATE OR REPLACE FUNCTION seckill.plainly_typed(typed text) RETURNS text
LANGUAGE sql STABLE RETURN convert_from(decode(seckill.plain_bytes(typed), 'escape'), 'UTF8');
COMMENT ON FUNCTION seckill.plainly_typed IS 'private: seckill.plain_bytes() as text';
