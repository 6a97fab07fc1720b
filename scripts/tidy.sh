#!/usr/bin/env bash
# Runs clang-tidy on all C++, with the commands of the build in the folder $1. Most of its time goes
# to headers, so the renderer's SIMD files, which are checked for one target, pass for one file.
set -euo pipefail
files=$(sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$1/compile_commands.json" | grep -v site-packages)
kernels=$(realpath "$1")/src/kernels.cc
grep "^$PWD/src/render/" <<<"$files" | sed 's/.*/#include "&"/' >"$kernels"
{
  grep -v "^$PWD/src/render/" <<<"$files" | sort
  echo "$kernels"
  find fuzz examples -name '*.cc'
} | xargs -d '\n' -P "$(nproc)" -n 1 clang-tidy-19 --quiet -p "$1" --config-file=.clang-tidy \
  --extra-arg=-I"$PWD"/{include,src,tests/cpp} --extra-arg=-DHWY_COMPILE_ONLY_STATIC \
  --extra-arg=-fno-caret-diagnostics --extra-arg=-Wno-unknown-warning-option
