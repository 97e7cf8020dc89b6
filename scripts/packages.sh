# shellcheck shell=bash
# Functions that install dependencies. Sourcing this file changes to the repository root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

run_apt_get() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -y -qq "$@"
}

# install_packages PACKAGE...
# On Debian and Ubuntu, installs the packages that are missing. Elsewhere, prints their names.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This needs your system's equivalents of these Debian packages: $*"
        return
    fi
    local package missing=()
    for package; do
        if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]} > 0)) || return 0

    echo "Installing missing packages: ${missing[*]}"
    run_apt_get update
    run_apt_get install --no-install-recommends "${missing[@]}"
}

# install_conda_packages DIRECTORY PACKAGE...
# Installs packages from conda-forge in DIRECTORY, unless that exists.
install_conda_packages() {
    [[ ! -d $1 ]] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "Install micromamba: it is required to get ${*:2} from conda-forge." >&2
        exit 1
    fi
    echo "Installing ${*:2} in $1"
    micromamba create -y -q -p "$PWD/$1" -c conda-forge "${@:2}"
}

# Debian's compiler and CMake may be too old, so they are installed only if there is no other.
install_build_packages() {
    local packages=(ninja-build "$@")
    command -v "${CXX:-g++}" >/dev/null || packages+=(g++)
    command -v cmake >/dev/null || packages+=(cmake)
    install_packages "${packages[@]}"
}

install_test_packages() {
    install_build_packages libcli11-dev libgtest-dev libgmock-dev libhwloc-dev libopenmpi-dev \
        libpng-dev nlohmann-json3-dev jq openmpi-bin pkg-config pngcheck
}
