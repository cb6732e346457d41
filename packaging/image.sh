#!/usr/bin/env bash
# `make image`: writes an OCI archive of the gateway, its libraries and the certificate authorities.
# It starts from no other image, so it needs no registry and no daemon, and has no shell.
#
#     packaging/image.sh PROGRAM VERSION ARCHIVE
set -euo pipefail
cd "$(dirname "$0")/.."
source packaging/libraries.sh

readonly program=$1 version=$2 archive=$3 user=65532
scratch=$(mktemp -d)
readonly root=$scratch/root

buildah() {
    command buildah --storage-driver=vfs --root="$scratch/storage" --runroot="$scratch/run" "$@"
}

# Without root, the storage belongs to other user ids, and only buildah can remove it.
trap 'buildah rm --all >/dev/null; rm -rf "$scratch"' EXIT

mapfile -t libraries < <(libraries_of "$program")
install -D "$program" "$root/usr/bin/seckill-gateway"
cp --parents -L "${libraries[@]}" "$root"
# iconv loads the charsets of uploads from here.
cp --parents -R "/usr/lib/$(cc -print-multiarch)/gconv" "$root"
copy_licences "$root/usr/share/licences" "${libraries[@]}" /usr/share/ca-certificates/mozilla

# Mozilla's list, and not this machine's, which may have private authorities on it.
mkdir -p "$root/etc/ssl/certs"
awk 1 /usr/share/ca-certificates/mozilla/*.crt >"$root/etc/ssl/certs/ca-certificates.crt"
echo "seckill_gateway:x:$user:$user::/nonexistent:/sbin/nologin" >"$root/etc/passwd"
echo "seckill_gateway:x:$user:" >"$root/etc/group"
chmod -R u=rwX,go=rX "$root"

container=$(buildah from scratch)
buildah add --quiet "$container" "$root" /
buildah config --user "$user:$user" --entrypoint '["/usr/bin/seckill-gateway"]' --cmd '' \
    --env SECKILL_LISTEN=0.0.0.0:8080 --env SECKILL_ADMIN_LISTEN=0.0.0.0:8081 --port 8080 --port 8081 \
    --label org.opencontainers.image.title=seckill-gateway --label org.opencontainers.image.version="$version" \
    "$container"
rm -f "$archive"
buildah commit --quiet --disable-compression=false "$container" "oci-archive:$archive:seckill-gateway:$version" >/dev/null
echo "$archive"
