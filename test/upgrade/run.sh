#!/usr/bin/env bash
# `make test-upgrade`: what each version in RELEASES stored opens whole in the working tree, in each
# edition that it had, and the examples of the last one's manual still run.
#
#     test/upgrade/run.sh [manual | VERSION | VERSION-plain]...
set -euo pipefail
cd "$(dirname "$0")/../.."

mapfile -t versions < <(awk '/^[0-9]/ { print $1 }' RELEASES)

run_part() {
    local version=${1%-plain} edition=native file=test/upgrade/sale.pl
    [[ $1 != *-plain ]] || edition=plain
    [[ $1 != manual ]] || version=${versions[-1]} file=test/upgrade/manual.pl
    scripts/build-release.sh "$version" &&
        EDITION=$edition RELEASE=$version scripts/staged.sh scripts/run-tests.pl "$file" | tee -a "$results"
}

scripts/install-packages.sh build test upgrade
results=$(mktemp)
trap 'rm -f "$results"' EXIT

make -s -j"$(nproc)" all gateway plain
export OUTPUT_DIR=build/output/${OUTPUT_NAME:-upgrade}
rm -rf "$OUTPUT_DIR"

# The first release had no plain edition.
plain=("${versions[@]:1}")
(($# > 0)) || set -- "${versions[@]}" "${plain[@]/%/-plain}" manual
status=0
for part in "$@"; do
    run_part "$part" || status=1
done
awk '/^[0-9]+ passed, [0-9]+ failed$/ { p += $1; f += $3 } END { print p + 0, "passed,", f + 0, "failed" }' "$results"
exit "$status"
