#!/usr/bin/env bash
# `make test`: installs and builds what the given test files need, then runs them staged.
# An argument is a test file or a directory of them; with none, every test runs.
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/.."

readonly all_tests=(sql/*.sql test/specs/*.spec test/{browser,checkout}/*.test.{js,mjs}
    test/plain/{sql/*.sql,specs/*.spec}
    test/{extension,model,gateway,faults,deploy,docs,bench,plain}/*.pl test/unit/*.c)

files=()
(($# > 0)) || files=("${all_tests[@]}")
for argument in "$@"; do
    count=${#files[@]}
    for file in "${all_tests[@]}"; do
        [[ $file != "${argument%/}"/* ]] || files+=("$file")
    done
    # Firefox is large, so its tests run only when they are asked for.
    [[ ${argument%/} != test/browser/firefox ]] || files+=(test/browser/firefox/*.test.js)
    [[ ! -f $argument ]] || files+=("$argument")
    if ((${#files[@]} == count)); then
        echo "$argument is neither a test file nor a directory of them" >&2
        exit 2
    fi
done

# Whether some file matches the regular expression.
includes() {
    grep -Eq "$1" < <(printf '%s\n' "${files[@]}")
}

scripts/install-packages.sh build test
if includes '^test/(deploy|checkout)/'; then scripts/install-packages.sh deploy; fi
if includes '^test/browser/'; then scripts/install-packages.sh browser; fi
if includes '^test/browser/firefox/'; then scripts/install-packages.sh firefox; fi
if includes '^test/(browser|checkout)/' || grep -q node_modules "${files[@]}"; then
    scripts/install-packages.sh node
    scripts/install-node-modules.sh
fi

targets=(all plain)
if includes '\.(pl|m?js|sh)$' && [[ -e gateway/gateway.mk ]]; then targets+=(gateway); fi
if includes '^test/(faults/|deploy/rehearsal)'; then targets+=(load); fi
if includes '^test/unit/'; then targets+=(unit-tests); fi
make -s -j"$(nproc)" "${targets[@]}"

export OUTPUT_DIR=build/output/${OUTPUT_NAME:-test}
rm -rf "$OUTPUT_DIR"
exec scripts/staged.sh scripts/run-tests.pl "${files[@]}"
