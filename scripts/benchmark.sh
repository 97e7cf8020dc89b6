#!/usr/bin/env bash
# Installs the baseline libraries, builds and runs the benchmarks, and prints a summary. The JSON
# results replace those in build/bench/results. See docs/performance.md.
#
#   --install-only            Only install the baselines
#   --quick                   Take fewer and shorter samples
#   --filter REGEX            Run only these rows
#   --threads N,N...          Use only these thread counts
#   --ptl-only                Skip the baselines
#   --scaling, --memory       Measure only the scaling, or only the peak memory
#
# Every option but the first is passed to each benchmark program, whose --help lists more. Without
# an option that selects rows, the script measures times, scaling and peak memory.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

install_build_packages libbenchmark-dev libcli11-dev nlohmann-json3-dev python3
if [[ ! -d build/baselines ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "Install micromamba: it fetches oneTBB, Taskflow and CUDASTF from conda-forge." >&2
        exit 1
    fi
    echo "Installing oneTBB, Taskflow and CUDASTF in build/baselines"
    micromamba create -y -q -p "$PWD/build/baselines" -c conda-forge tbb-devel=2023.1 taskflow=4.0 cccl=3.2
fi
if [[ ! -d build/original ]]; then
    # The packages are unpacked rather than installed, because their headers would shadow PTL's.
    echo "Unpacking Debian's build of the original PTL in build/original"
    download_directory=$(mktemp -d)
    run_apt_get update
    (cd "$download_directory" && apt-get download -qq libptl-dev libptl2)
    for package in "$download_directory"/*.deb; do dpkg-deb -x "$package" build/original; done
    rm -r "$download_directory"
fi
[[ ${1:-} != --install-only ]] || exit 0

cmake --preset bench
cmake --build --preset bench --parallel "$(nproc)"

program_directory=build/bench/benchmarks
output_directory=build/bench/results
nothing_selected=3 # The exit status of a program in which the options select no benchmark.
exit_status=0

programs=(tasks algorithms graphs ptl3 footprint)
if [[ -x $program_directory/bench-gpu ]] && nvidia-smi -L &>/dev/null; then
    programs+=(gpu)
else
    echo "Skipping the GPU benchmarks, which need the CUDA Toolkit and a GPU."
fi

# run_programs FILE_SUFFIX [OPTION...]
# A failed benchmark sets the exit status, but does not stop the other programs.
run_programs() {
    local program status
    for program in "${programs[@]}"; do
        status=0
        "$program_directory/bench-$program" --list "${@:2}" &>/dev/null || status=$?
        ((status != nothing_selected)) || continue
        printf '\nbench-%s %s\n' "$program" "${*:2}"
        "$program_directory/bench-$program" --output "$output_directory/$program$1.json" "${@:2}" ||
            exit_status=1
    done
}

rm -rf "$output_directory"
mkdir -p "$output_directory"
run_programs "" "$@"
if [[ ! " $* " =~ \ --(filter|exclude|threads|scaling|memory) ]]; then
    run_programs _scaling --scaling "$@"
    run_programs _memory --memory "$@"
fi

echo
benchmarks/report.py show "$output_directory"
printf '\nThe results are in %s\n' "$output_directory"
exit "$exit_status"
