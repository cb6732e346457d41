-- The one spelling by which codes and logins are compared: Unicode's compatibility caseless match,
-- which the gateway applies to a login too. lower() would follow the database's locale.

-- In hexadecimal, "a-b>c" folds the code points a to b into those from c on, "a/b>c" does that for
-- every other one, and "a-b" drops them. The first line drops invisible marks, and folds the Turkish
-- dotted and dotless i. The rest is the simple case folding of Unicode 14, less some letters that
-- normalize() takes apart.
CREATE OR REPLACE FUNCTION seckill.letter_folds() RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET jit = off AS $$
DECLARE
    runs CONSTANT text := '
        ad 34f 61c 200c-200f 202a-202e 2060-206f fe00-fe0f 130>69 131>69
        b5>3bc c0-d6>e0 d8-de>f8 100/12e>101 132/136>133 139/147>13a 14a/176>14b 178>ff 179/17d>17a
        17f>73 181>253 182/184>183 186>254 187>188 189-18a>256 18b>18c 18e>1dd 18f>259 190>25b
        191>192 193>260 194>263 196>269 197>268 198>199 19c>26f 19d>272 19f>275 1a0/1a4>1a1 1a6>280
        1a7>1a8 1a9>283 1ac>1ad 1ae>288 1af>1b0 1b1-1b2>28a 1b3/1b5>1b4 1b7>292 1b8>1b9 1bc>1bd
        1c4>1c6 1c5>1c6 1c7>1c9 1c8>1c9 1ca>1cc 1cb/1db>1cc 1de/1ee>1df 1f1>1f3 1f2/1f4>1f3 1f6>195
        1f7>1bf 1f8/21e>1f9 220>19e 222/232>223 23a>2c65 23b>23c 23d>19a 23e>2c66 241>242 243>180
        244>289 245>28c 246/24e>247 345>3b9 370/372>371 376>377 37f>3f3 386>3ac 388-38a>3ad 38c>3cc
        38e-38f>3cd 391-3a1>3b1 3a3-3ab>3c3 3c2>3c3 3cf>3d7 3d0>3b2 3d1>3b8 3d5>3c6 3d6>3c0
        3d8/3ee>3d9 3f0>3ba 3f1>3c1 3f4>3b8 3f5>3b5 3f7>3f8 3f9>3f2 3fa>3fb 3fd-3ff>37b 400-40f>450
        410-42f>430 460/480>461 48a/4be>48b 4c0>4cf 4c1/4cd>4c2 4d0/52e>4d1 531-556>561
        10a0-10c5>2d00 10c7>2d27 10cd>2d2d 13f8-13fd>13f0 1c80>432 1c81>434 1c82>43e 1c83-1c84>441
        1c85>442 1c86>44a 1c87>463 1c88>a64b 1c90-1cba>10d0 1cbd-1cbf>10fd 1e00/1e94>1e01 1e9b>1e61
        1ea0/1efe>1ea1 2132>214e 2183>2184 2c00-2c2f>2c30 2c60>2c61 2c62>26b 2c63>1d7d 2c64>27d
        2c67/2c6b>2c68 2c6d>251 2c6e>271 2c6f>250 2c70>252 2c72>2c73 2c75>2c76 2c7e-2c7f>23f
        2c80/2ce2>2c81 2ceb/2ced>2cec 2cf2>2cf3 a640/a66c>a641 a680/a69a>a681 a722/a72e>a723
        a732/a76e>a733 a779/a77b>a77a a77d>1d79 a77e/a786>a77f a78b>a78c a78d>265 a790/a792>a791
        a796/a7a8>a797 a7aa>266 a7ab>25c a7ac>261 a7ad>26c a7ae>26a a7b0>29e a7b1>287 a7b2>29d
        a7b3>ab53 a7b4/a7c2>a7b5 a7c4>a794 a7c5>282 a7c6>1d8e a7c7/a7c9>a7c8 a7d0>a7d1
        a7d6/a7d8>a7d7 a7f5>a7f6 ab70-abbf>13a0 10400-10427>10428 104b0-104d3>104d8
        10570-1057a>10597 1057c-1058a>105a3 1058c-10592>105b3 10594-10595>105bb 10c80-10cb2>10cc0
        118a0-118bf>118c0 16e40-16e5f>16e60 1e900-1e921>1e922';
BEGIN
    RETURN (
        SELECT jsonb_object_agg(encode(seckill.utf8(c), 'escape'),
                                coalesce(encode(seckill.utf8(n[3] + c - n[1]), 'escape'), ''))
               || jsonb_build_object(encode(seckill.utf8(x'df'::int), 'escape'), 'ss',
                                     encode(seckill.utf8(x'1e9e'::int), 'escape'), 'ss')
        FROM regexp_matches(runs, '([0-9a-f]+)(?:([-/])([0-9a-f]+))?(?:>([0-9a-f]+))?', 'g') AS run,
             LATERAL (SELECT array_agg(('x' || lpad(hex, 8, '0'))::bit(32)::int)
                      FROM unnest(ARRAY[run[1], coalesce(run[3], run[1]), run[4]]) hex) AS numbers (n),
             generate_series(n[1], n[2], CASE run[2] WHEN '/' THEN 2 ELSE 1 END) AS c);
END
$$;
COMMENT ON FUNCTION seckill.letter_folds IS 'private: what each character is folded to, in octal';

-- Indexes rest on this, so its results must stay as they are from one release to the next.
CREATE OR REPLACE FUNCTION seckill.folded(typed text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    -- The server can normalize only UTF-8. Other encodings have few characters that need it.
    plain CONSTANT text COLLATE "C" := seckill.plain_bytes(
        CASE getdatabaseencoding() WHEN 'UTF8' THEN normalize(typed, NFKD) ELSE typed END);
    piece text;
    folded text COLLATE "C" := '';
BEGIN
    FOREACH piece IN ARRAY regexp_split_to_array(lower(plain), $re$(?=\\3)|(?<=\\2..)(?!\\2)$re$) LOOP
        IF piece ^@ chr(92) THEN
            piece := coalesce(seckill.letter_folds() ->> piece, piece);
        END IF;
        folded := folded || piece;
    END LOOP;
    -- The dot that normalize() takes off a Turkish capital.
    RETURN replace(replace(folded, $re$i\314\207$re$, 'i'), ' ', '');
END
$$;
COMMENT ON FUNCTION seckill.folded IS 'private: text without case, width, spaces or invisible marks';

CREATE OR REPLACE FUNCTION seckill.code_key(code text) RETURNS text
LANGUAGE sql IMMUTABLE RETURN replace(seckill.folded(code), '-', '');
COMMENT ON FUNCTION seckill.code_key IS 'private: the same for every spelling of a code';

-- A number's digits go backwards, so that one without its country begins the same.
CREATE OR REPLACE FUNCTION seckill.login_key(login text) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    folded CONSTANT text COLLATE "C" := seckill.folded(login);
BEGIN
    RETURN CASE WHEN folded ~ '@' THEN folded
                ELSE reverse(regexp_replace(folded, '^[(]?00|[(]0[)]|[-+./()]', '', 'g')) END;
END
$$;
COMMENT ON FUNCTION seckill.login_key IS 'private: a folded address, or the digits of a phone number';
