#!/usr/bin/env bash
# `make deb`: builds both Debian packages of the given version from a copy of the working tree,
# into build/deb/, with their debug symbols in debug/. DEBFULLNAME and DEBEMAIL name their maintainer.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly version=$1 tree=build/deb/source
readonly maintainer="${DEBFULLNAME:-The seckill authors} <${DEBEMAIL:-root@localhost}>"

unset MAKEFLAGS PG_CONFIG
scripts/install-packages.sh build deb

rm -rf build/deb
mkdir -p "$tree"
tar --exclude='*.o' --exclude=node_modules -cf - ./*.md LICENSE Makefile RELEASES seckill.control \
    bench deploy docs extension gateway packaging scripts | tar -C "$tree" -xf -
cp -R packaging/debian "$tree"
cp packaging/seckill-gateway.{default,service,sysusers} "$tree/debian"
cp LICENSE "$tree/debian/copyright"

major=$(scripts/install-packages.sh --major)
packages=$(awk '/^(lib|pkg|zlib|postgresql-server)/ && !/^libc6/ { printf "%s, ", $1 }' scripts/packages/build.txt)
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)

cd "$tree"
sed -i "s/@PACKAGES@/${packages/-15,/-$major,}/; s/@MAJOR@/$major/g" debian/{control,rules}
sed -i "1a Maintainer: $maintainer" debian/control
cat >debian/changelog <<END
seckill ($version) $release; urgency=medium

  * Version $version.

 -- $maintainer  $(date -R)
END

echo "Building the packages; the log is build/deb/build.log"
if ! dpkg-buildpackage --build=binary --no-sign --no-pre-clean >../build.log 2>&1; then
    tail -n 30 ../build.log >&2
    exit 1
fi
cd "$OLDPWD"
rm -rf "$tree"
mkdir build/deb/debug
mv build/deb/*-dbgsym_* build/deb/debug

# So that the directory is all that a host without libh2o in its release needs.
[[ $major == 15 ]] || scripts/debian-archive.sh build/deb bookworm libh2o-evloop0.13
ls build/deb/*.deb
