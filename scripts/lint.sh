#!/usr/bin/env bash
# `make lint`: checks the given files, or every file of the project. FIX=1 reformats C first.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly pg_config=${PG_CONFIG:-pg_config}
readonly warnings=(-Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes -Wshadow -Wvla -Werror)

# Compiles one C file with warnings as errors, and runs clang-tidy on it.
check_c_file() {
    local file=$1 flags=(-D_GNU_SOURCE) report
    if [[ $file == extension/* ]] || grep -q '^#include "postgres.h"' "$file"; then
        flags+=(-iquote extension -isystem "$("$pg_config" --includedir-server)" -fno-strict-aliasing -fwrapv
            -Wdeclaration-after-statement -DUSE_ASSERT_CHECKING)
    else
        flags+=(-isystem "$("$pg_config" --includedir)" -DH2O_USE_LIBUV=0 -Igateway -Ibuild)
    fi
    if ! report=$(gcc -O2 "${warnings[@]}" "${flags[@]}" -S -o /dev/null "$file" 2>&1 &&
        clang-tidy --quiet "$file" -- "${flags[@]}" 2>&1); then
        grep -v 'warnings\? generated' <<<"$report" >&2
        return 1
    fi
}

compile_and_tidy() {
    printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" scripts/lint.sh --c-file
}

eslint() {
    scripts/install-node-modules.sh && node_modules/.bin/eslint --max-warnings=0 "$@"
}

# Types are checked across a whole project, whichever of its files were named.
tsc() {
    node_modules/.bin/tsc --project "$1"
}

# Runs the command on the files that match the regular expression, if there are any.
check() {
    local pattern=$1 matching
    shift
    mapfile -t matching < <(printf '%s\n' "${files[@]}" | grep -E "$pattern")
    ((${#matching[@]} > 0)) || return 0
    echo "$1: ${#matching[@]} files"
    "$@" "${matching[@]}" || failures+=("$1")
}

if [[ ${1:-} == --c-file ]]; then
    check_c_file "$2"
    exit
fi

scripts/install-packages.sh build lint
files=()
failures=()
while read -r file; do
    [[ ! -f $file ]] || files+=("$file")
done < <(git ls-files --cached --others --exclude-standard -- "$@")
if ((${#files[@]} == 0)); then
    echo "no files to check" >&2
    exit 2
fi

[[ -z ${FIX:-} ]] || check '\.[ch]$' clang-format -i
check '\.[ch]$' clang-format --dry-run --Werror
check '^(gateway|extension)/.*\.[ch]$' scripts/check-layers.pl
check '\.c$' compile_and_tidy
check '\.sh$|^\.ci/run$' shellcheck --external-sources
check '\.p[lm]$' perlcritic --quiet
check '\.m?js$' eslint
check '^gateway/web/.*\.js$' tsc .
check '^deploy/checkout/.*\.(js|ts)$' tsc deploy/checkout

if ((${#failures[@]} > 0)); then
    echo "lint failed: ${failures[*]}" >&2
    exit 1
fi
