#!/usr/bin/env bash
# Compiles the pages' code samples that are in one language, and skips if there are none.
# Usage: compile.sh cpp|cpp20|cuda|c COMPILER [PAGE...]    By default, README.md and all of docs/.
# For cuda, NVCC_CCBIN selects the host compiler.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
top=$(dirname "$(dirname "$here")")
language=$1
compiler=$2
pages=("${@:3}")
((${#pages[@]} > 0)) || pages=("$top/README.md" "$top"/docs/*.md "$top"/docs/architecture/*.md)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

case $language in
cpp) flags=(-x c++ -std=c++17 -fsyntax-only) ;;
cpp20) flags=(-x c++ -std=c++20 -fsyntax-only) ;;
c) flags=(-x c -std=c99 -pedantic-errors -fsyntax-only) ;;
cuda) flags=(-x cu -std=c++17 --extended-lambda -c -o "$scratch/samples.o") ;;
*)
    echo "compile.sh: the language is $language, not cpp, cpp20, cuda or c" >&2
    exit 2
    ;;
esac

awk -v language="$language" -v preludes="$here/preludes" -f "$here/extract.awk" "${pages[@]}" \
    >"$scratch/samples"
if [[ ! -s $scratch/samples ]]; then
    echo "Skipped: no samples in $language"
    exit 77
fi
"$compiler" "${flags[@]}" -I "$top/source" -I "$here" "$scratch/samples"
echo "Compiled $(grep -Ec '^(namespace|void) sample_' "$scratch/samples") samples"
