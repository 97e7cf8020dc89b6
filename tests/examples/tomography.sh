#!/usr/bin/env bash
# Runs the tomography program, named by $1, on the CPU as a user would.
set -euo pipefail
# shellcheck source=tests/harness/program.sh
source "$(dirname "$0")/../harness/program.sh"

export CUDA_VISIBLE_DEVICES=''
output_path=$scratch/picture.png
small_scan=(--size 65 --slices 2 --angles 32 --output "$output_path")

# expect_png WIDTHxHEIGHT
expect_png() {
    pngcheck "$output_path" | grep -q "^OK.*($1, 8-bit grayscale" || fail "no valid PNG of $1 pixels"
}

expect_output '--compare' --help
expect_output '^error +[6-9][0-9]\.' "${small_scan[@]}" --iterations 1
expect_output '^error +1?[0-9]\.' "${small_scan[@]}" --iterations 60 --threads 3 # Below 20%.
grep -Eq '^device +CPU, with 3 threads' "$scratch/out" || fail "the program did not fall back to the CPU"
[[ $(<"$scratch/err") == "$(printf 'progress  %s%%\n' 25 50 75 100)" ]] || fail "unexpected progress lines"
expect_png 130x130

mv "$output_path" "$scratch/three threads.png"
expect_output 'with 1 threads' "${small_scan[@]}" --iterations 60 --threads 1 --cpu
cmp "$output_path" "$scratch/three threads.png" || fail "the image depends on the number of threads"

expect_output '^scan +70 slices of 10 x 10' --size 010 --slices 70 --angles 1 -i 1 -o "$output_path"
expect_png 80x20

expect_error 'cannot write .*missing/out.png: No such file' --output "$scratch/missing/out.png"
[[ ! -s $scratch/out ]] || fail "the reconstruction started although --output is not writable"
expect_error 'Is a directory' --output "$scratch"
expect_error 'no GPU' --gpu --output "$output_path"
expect_error 'no GPU' --compare --output "$output_path"
expect_png 80x20
expect_error 'excludes' --cpu --gpu
expect_error 'excludes' --cpu --compare
expect_error '--size: "7" is not an integer from 8 to 4096' --size 7
expect_error '--slices' --slices=-1
expect_error '--angles' --angles many
expect_error '--iterations' --iterations 1.5
expect_error '--threads' --threads 0
expect_error '--colour' --colour
