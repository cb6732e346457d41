#!/usr/bin/env bash
# Runs the steps of .ci/run and `make test-all`, each whatever the others did, and ends with the
# totals. A step that runs tests counts as its tests, and any other step as one.
#
#     scripts/steps.sh ci|slow|STEP...
#
# SKIP names steps to leave out. Tests often wait, so AT_ONCE=2 steps run side by side.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

# Group, name and make's arguments. The longest of a group come first.
readonly table='
ci   test         test
ci   lint         lint
ci   upgrade      test-upgrade
ci   pg18         test-postgresql MAJOR=18 MODES=preloaded
ci   demo         test-demo
ci   model        model
slow debian-13    test-debian-13
slow plain        test-plain
slow plain-18     test-plain MAJOR=18
slow asan         test-asan fuzz
slow tsan         test-tsan
slow valgrind     test-valgrind
slow install      test-install
slow planted      test-planted
slow bench        bench SMOKE=1
slow patroni      test-patroni
slow cassert      test-cassert
slow firefox      test TESTS=test/browser/firefox
slow pg16         test-postgresql MAJOR=16 MODES=preloaded
slow pg17         test-postgresql MAJOR=17 MODES=preloaded
slow pg-upgrade   test-pg-upgrade MAJOR=18
slow shipping     test-shipping
'
readonly logs=build/output/steps

steps_named() {
    awk -v name="$1" '$1 == name || $2 == name { print $2; found = 1 } END { exit !found }' <<<"$table"
}

run_step() {
    local name=$1 arguments status=0 passed failed
    read -r _ _ arguments < <(awk -v name="$name" '$2 == name' <<<"$table")
    echo "== $name: started make $arguments"
    # shellcheck disable=SC2086
    OUTPUT_NAME=$name make --no-print-directory $arguments >"$logs/$name.log" 2>&1 </dev/null || status=$?
    read -r passed _ failed _ < <(grep -E '^[0-9]+ passed, [0-9]+ failed$' "$logs/$name.log" | tail -n 1)
    printf '%-12s %5d passed %3d failed %5d s\n' "$name" "${passed:-$((status == 0))}" \
        $((failed > 0 ? failed : status != 0)) "$SECONDS" | tee -a "$logs/summary" |
        flock "$logs" cat "$logs/$name.log" -
}

if [[ ${1:-} == --step ]]; then
    run_step "$2"
    exit 0
fi

wanted=$(for name in "$@"; do steps_named "$name" || exit; done) ||
    { echo "The steps are ci, slow, $(steps_named ci | xargs), $(steps_named slow | xargs)" >&2 && exit 2; }
wanted=$(grep -vxFf <(tr ', ' '\n' <<<"${SKIP:-}") <<<"$wanted")
unset MAKEFLAGS MAKELEVEL ONLY TESTS

# What several steps share is made first, so that no two make it at once.
scripts/install-packages.sh build test node && scripts/install-node-modules.sh &&
    make -s -j"$(nproc)" all gateway load || exit
rm -rf "$logs"
mkdir -p "$logs"
xargs -r -n 1 -P "${AT_ONCE:-2}" scripts/steps.sh --step <<<"$wanted"

echo "== After $SECONDS s; the logs are in $logs/"
awk -v steps="$(wc -w <<<"$wanted")" '{ print; passed += $2; failed += $4 }
    END { failed += steps - NR; print passed + 0, "passed,", failed, "failed"; exit failed > 0 }' "$logs/summary"
