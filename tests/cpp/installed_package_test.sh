#!/usr/bin/env bash
# Installs the build in $1, then builds the example in $2 against it and runs it.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$1" --prefix "$work/prefix" >/dev/null
cmake -S "$2" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build "$work/build"

# A PNG of one pixel.
pixel=iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==
mkdir -p "$work/data/cat"
for i in 1 2 3; do base64 -d <<<"$pixel" >"$work/data/cat/$i.png"; done
HEADRACE_CACHE=$work/cache "$work/build/epochs" "$work/data" | grep 'epoch 2: 3 images of 3 x 224 x 224'
