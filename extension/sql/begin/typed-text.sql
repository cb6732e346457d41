-- Text as people type and paste it.

-- It works on the bytes of UTF-8, since a literal would not load in every server encoding.
CREATE OR REPLACE FUNCTION seckill.plainly_typed(typed text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    bytes text;
BEGIN
    IF typed COLLATE "C" ~ E'[^\\x01-\\x7f]' THEN
        bytes := regexp_replace(encode(convert_to(typed, 'UTF8'), 'hex'), '..', E'\\&.', 'g');
        -- No-break, typographic and ideographic spaces, and the byte-order mark.
        bytes := regexp_replace(bytes, 'c2.a0|e2.80.(8[0-9ab]|af)|e3.80.80|ef.bb.bf', '20', 'g');
        -- Hyphens, dashes and minus signs.
        bytes := regexp_replace(bytes, 'e2.80.9[0-5]|e2.88.92|ef.bc.8d', '2d', 'g');
        -- Full-width digits.
        bytes := regexp_replace(bytes, 'ef.bc.9([0-9])', E'3\\1', 'g');
        typed := convert_from(decode(replace(bytes, '.', ''), 'hex'), 'UTF8');
    END IF;
    RETURN btrim(regexp_replace(typed COLLATE "C", '[[:space:]]+', ' ', 'g'));
END
$$;
COMMENT ON FUNCTION seckill.plainly_typed
IS 'private: the text trimmed, with ASCII''s digits and hyphens, and single spaces';
