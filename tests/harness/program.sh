# shellcheck shell=bash
# Sourced by the tests that run a program as a user would. Their first argument is that program.

program=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# fail MESSAGE...
# Prints the message and the output of the last run, and exits with the status 1.
fail() {
    echo "FAILED: $*" >&2
    cat "$scratch/out" "$scratch/err" >&2
    exit 1
}

# expect_output PATTERN ARGUMENT...
# The program must succeed, and its standard output must match the extended regular expression.
expect_output() {
    "$program" "${@:2}" >"$scratch/out" 2>"$scratch/err" || fail "${*:2} exited with $?"
    grep -Eq -- "$1" "$scratch/out" || fail "the output of ${*:2} does not match $1"
}

# expect_error PATTERN ARGUMENT...
# The program must fail, and its standard error must be one line that matches the expression.
expect_error() {
    if "$program" "${@:2}" >"$scratch/out" 2>"$scratch/err"; then fail "${*:2} succeeded"; fi
    [[ $(wc -l <"$scratch/err") == 1 ]] || fail "the error of ${*:2} is not one line"
    grep -Eq -- "$1" "$scratch/err" || fail "the error of ${*:2} does not match $1"
}
