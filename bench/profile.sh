#!/usr/bin/env bash
# `make bench PERF=1`: runs a command under perf, and prints where its programs spent their time,
# also into $OUTPUT_DIR/profile.txt. The command's last argument is the selection of workloads.
# The benchmark switches perf on through PERF_CONTROL_FD, for its timed runs alone.
#
#     bench/profile.sh COMMAND [ARGUMENT...]
set -euo pipefail
cd "$(dirname "$0")/.."

readonly data=build/perf.data
read -ra flags <<<"${PERF_FLAGS:-}"

report() {
    perf report --input="$data" --stdio --quiet --no-children --call-graph=none "$@" | sed 's/[ .-]*$//; /^$/d'
}

scripts/install-packages.sh perf
pipes=$(mktemp -d)
trap 'rm -r "$pipes"' EXIT
mkfifo "$pipes/control"
exec {PERF_CONTROL_FD}<>"$pipes/control"
export PERF_CONTROL_FD

# The staged binaries are gone by the time of the report, so perf finds them by build id.
bindir=$("${PG_CONFIG:-pg_config}" --bindir)
perf buildid-cache --add "seckill.so,build/seckill-gateway,build/seckill-load,build/release/seckill-gateway,build/release/extension/seckill.so,$bindir/postgres"

# A sample for each 250 microseconds on a processor, so that counts compare between runs.
perf record --event=cpu-clock --count=250000 --buildid-mmap --delay=-1 --control="fd:$PERF_CONTROL_FD" \
    --output="$data" "${flags[@]}" -- "$@" 2> >(grep -v '^Event.* \(en\|dis\)abled$' >&2)

{
    printf 'make bench ONLY=%s PERF=1, at commit %s\n' "${*: -1}" "$BENCH_COMMIT"
    printf '\nBy program and library, with samples of 250 microseconds:\n'
    report --sort=comm,dso --show-nr-samples --percent-limit=0.5
    printf '\nBy function:\n'
    report --sort=comm,dso,symbol --percent-limit=0.6
} | tr -s ' ' | tee "$OUTPUT_DIR/profile.txt"
printf '\nFor more: perf report -i %s\n' "$data"
