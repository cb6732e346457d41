#!/usr/bin/env bash
# `make demo`: installs and builds what the demo needs, then runs it beside a throwaway cluster.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh build demo node
scripts/install-node-modules.sh
echo "Building the extension, the gateway and the load generator"
make -s -j"$(nproc)" all gateway load

# The line that the demo prints is for the caller's shell, which lacks the staged PATH.
export DEMO_PSQL=psql
command -v psql >/dev/null || DEMO_PSQL=$("${PG_CONFIG:-pg_config}" --bindir)/psql

OUTPUT_DIR=build/output/demo exec scripts/staged.sh scripts/demo/run.sh
