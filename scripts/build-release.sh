#!/usr/bin/env bash
# Builds a version of RELEASES, unless that has been done: the last into build/release/, or the one
# that is named into build/release-VERSION/. There are its gateway, its manual, its plain script if it
# has one, and in extension/ the files that `make install` installs.
set -euo pipefail
cd "$(dirname "$0")/.."

read -r version commit < <(grep "^${1:-[0-9]}" RELEASES | tail -n 1)
readonly release=build/release${1:+-$1}

[[ $(cat "$release/commit" 2>/dev/null) != "$commit" ]] || exit 0
if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
    echo "Version $version is commit $commit, which this clone lacks: try git fetch --unshallow" >&2
    exit 2
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

echo "Building version $version"
git archive "$commit" | tar -C "$scratch" -xf -
targets=(gateway install)
[[ ! -e $scratch/docs/plain.md ]] || targets+=(plain)
make -s -j"$(nproc)" -C "$scratch" "${targets[@]}" DESTDIR="$scratch/installed"
rm -rf "$release"
mkdir -p "$release/extension"
find "$scratch/installed" -type f -exec cp {} "$release/extension" \;
cp -R "$scratch"/build/seckill-* "$scratch"/{README.md,docs} "$release"
echo "$commit" >"$release/commit"
