#!/usr/bin/env bash
# Builds the API reference from the public headers, in build/api. Any Doxygen warning fails it.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

install_conda_packages build/tools/doxygen doxygen=1.18
build/tools/doxygen/bin/doxygen docs/api/Doxyfile
echo "The API reference is in $PWD/build/api/index.html"
