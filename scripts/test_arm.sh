#!/usr/bin/env bash
# test_arm.sh PACKAGE...
# Cross-compiles for 64-bit Arm against these Debian packages, and runs the kernels' tests under qemu.
set -euo pipefail
work=$PWD/build/arm
root=$work/root

if [[ ! -d $root ]]; then
  scripts/private_apt.sh "$work/apt" arm64 install --download-only --no-install-recommends "$@" \
    libstdc++-12-dev
  for package in "$work"/apt/archives/*.deb; do dpkg -x "$package" "$root.draft"; done
  find "$root.draft" -lname '/*' -printf '%l %p\n' | while read -r target link; do
    ln -sfnr "$root.draft$target" "$link"
  done
  mv "$root.draft" "$root"
fi

export PKG_CONFIG_SYSROOT_DIR=$root
export PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig:$root/usr/share/pkgconfig
cmake -S . -B "$work/build" -G Ninja --log-level=WARNING -DCMAKE_SYSTEM_NAME=Linux \
  -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_SYSROOT="$root" -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE,PACKAGE}=ONLY \
  -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-L;$root" \
  -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link,$root/usr/lib/aarch64-linux-gnu:$root/lib/aarch64-linux-gnu" \
  -DHEADRACE_TESTS=ON -DHEADRACE_UNITY=ON
ninja -C "$work/build" -j "$(nproc)" --quiet
ctest --test-dir "$work/build" --output-on-failure -j "$(nproc)" -R '^(Jpeg|Png|Render|Pipeline)'
