#!/usr/bin/env bash
# Joins the parts of the plain SQL edition, for `make plain`, fills in their @placeholders@, and
# gives the public functions their schema.
#
#     scripts/plain-script.sh VERSION SCHEMA PART...
#
# The result is one statement, so that any client runs it whole or not at all. A part from
# extension/updates/ runs only where there is something to update, or its own release or an older one.
set -euo pipefail

readonly version=$1 schema=$2 parts=("${@:3}")

# The name goes into identifiers and string literals alike.
if [[ ! $schema =~ ^[a-z_][a-z0-9_]{0,62}$ || $schema =~ ^(seckill(_http|_definer|_update)?|pg_.*)$ ]]; then
    echo "PLAIN_SCHEMA must be a schema of the shop's, named in lower-case letters, digits and _" >&2
    exit 2
fi

# The tables are often empty when a plan is made and long when it is used.
readonly planning='SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan'

readonly refuse_rivals="DO 'BEGIN IF to_regnamespace(''seckill_update'') IS NOT NULL THEN CALL seckill_update.refuse_rivals(); END IF; END';"

statement_for() {
    local part=$1 release=$version
    [[ ! $part =~ /updates/([0-9.]+)/ ]] || release=${BASH_REMATCH[1]}
    [[ $part != */updates/* ]] ||
        echo "IF current_setting('seckill_plain.installed')::int[] BETWEEN '{0}' AND '{${release//./,}}' THEN"
    printf '%s\n' "EXECUTE \$part\$" "$(<"$part")" "\$part\$;"
    [[ $part != */updates/* ]] || echo 'END IF;'
}

script() {
    local part
    cat <<'SQL'
-- seckill @version@, the plain SQL edition. The database's owner installs or updates it by running
-- this one statement. Make joins it from the files in extension/.

DO $seckill$
DECLARE
    names CONSTANT text[] :=
        '{search_path, check_function_bodies, client_min_messages, standard_conforming_strings, jit}';
    callers CONSTANT text[] := ARRAY(SELECT pg_catalog.current_setting(name) FROM pg_catalog.unnest(names) name);
BEGIN
-- Whoever can create objects in the functions' schema must not get them into ours.
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL check_function_bodies = off;
SET LOCAL client_min_messages = warning;
SET LOCAL standard_conforming_strings = on;
SET LOCAL jit = off;
SQL
    for part in "${parts[@]}"; do statement_for "$part"; done
    cat <<'SQL'
PERFORM set_config(name, value, true) FROM unnest(names, callers) AS settings (name, value);
END
$seckill$;
SQL
}

functions=$(sed -En 's/^CREATE OR REPLACE (FUNCTION|PROCEDURE) (seckill_[a-z_]*)\(.*/\2/p' "${parts[@]}" | sort -u | xargs)
script | sed -E -e "s/@version@/$version/g; s/@extschema@/$schema/g; s/@functions@/$functions/; s/@planning@/$planning/" \
    -e "/^COMMENT ON FUNCTION seckill_[a-z_]*( |$)/i $refuse_rivals" \
    -e "s/^(CREATE OR REPLACE|COMMENT ON) (FUNCTION|PROCEDURE) (seckill_[a-z_]*([( ]|$))/\1 \2 $schema.\3/"
