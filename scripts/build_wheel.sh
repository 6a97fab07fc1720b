#!/usr/bin/env bash
# Builds a self-contained wheel into dist/, on Debian 12. `make wheel` installs its tools first.
set -euo pipefail
work=$PWD/build/wheel
export PATH=$PWD/.venv/bin:$PATH

# Debian's libcurl brings 28 libraries, some under the LGPL. This one speaks HTTP and TLS alone.
curl=$work/curl/lib/libcurl.so
if [[ ! -e $curl ]]; then
  scripts/private_apt.sh "$work/apt" "$(dpkg --print-architecture)" source curl >/dev/null
  cmake -S "$work"/apt/curl-*/ -B "$work/curl" -G Ninja --log-level=WARNING \
    -DCMAKE_BUILD_TYPE=Release -DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON -DBUILD_CURL_EXE=OFF \
    -DBUILD_TESTING=OFF -DCURL_USE_LIBPSL=OFF -DCURL_USE_LIBSSH2=OFF -DUSE_LIBIDN2=OFF \
    -DCURL_ZLIB=OFF -DPICKY_COMPILER=OFF
  ninja -C "$work/curl" --quiet
fi

rm -rf "$work"/{plain,repaired,unpacked}
pip wheel -q --no-deps --no-build-isolation -w "$work/plain" -Cbuild-dir="$work/build" \
  -Ccmake.define.CURL_LIBRARY="$curl" -Ccmake.define.CURL_NO_CURL_CMAKE=ON .
LD_LIBRARY_PATH=$work/curl/lib auditwheel repair -w "$work/repaired" "$work"/plain/*.whl 2>"$work/log" ||
  { cat "$work/log" >&2; exit 1; }

# The licence of each library in the wheel, and of those that are only headers.
wheel unpack -d "$work/unpacked" "$work"/repaired/*.whl >/dev/null
root=$(echo "$work"/unpacked/*)
licenses=$(echo "$root"/*.dist-info)/licenses/third-party
mkdir -p "$licenses"
packages=(libprotozero-dev)
for library in "$root"/headrace.libs/*; do
  name=$(basename "$library" | sed -E 's/-[0-9a-f]{8}\.so/.so/')
  packages+=("$(dpkg -S "*/${name%%.so*}.so.*" | grep -v -- '-dev' | cut -d: -f1 | head -1)")
done
for package in "${packages[@]}"; do cp "/usr/share/doc/$package/copyright" "$licenses/$package"; done
cp /usr/share/common-licenses/Apache-2.0 "$licenses"
cp "$(find .venv -path '*nanobind-*.dist-info*' -name LICENSE)" "$licenses/nanobind"
# nanobind's hash map, whose licence stands at the top of its header.
sed '/\*\//q' "$(find .venv -path '*nanobind*' -name robin_map.h)" >"$licenses/robin-map"
mkdir -p dist
wheel pack -d dist "$root"
