#!/usr/bin/env bash
# Runs clang-tidy on all C++, with the commands of the build in the folder $1. Most of its time goes
# to headers, so the SIMD files of a folder, which are checked for one target, pass for one file.
# The point finder has names in common with the decoder.
set -euo pipefail
files=$(sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$1/compile_commands.json" | grep -v site-packages)
joined=()
for folder in render codec; do
  own=$(grep "^$PWD/src/$folder/" <<<"$files" | grep -v point_finder)
  joined+=("$(realpath "$1")/src/${folder}_kernels.cc")
  sed 's/.*/#include "&"/' <<<"$own" >"${joined[-1]}"
  files=$(grep -vxF "$own" <<<"$files")
done
{
  sort <<<"$files"
  printf '%s\n' "${joined[@]}"
  find fuzz examples -name '*.cc'
} | xargs -d '\n' -P "$(nproc)" -n 1 clang-tidy-19 --quiet -p "$1" --config-file=.clang-tidy \
  --extra-arg=-I"$PWD"/{include,src,tests/cpp} --extra-arg=-DHWY_COMPILE_ONLY_STATIC \
  --extra-arg=-fno-caret-diagnostics --extra-arg=-Wno-unknown-warning-option
