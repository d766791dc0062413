#!/usr/bin/env bash
# Run scene-actors from this clone, setting up whatever is missing first.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
install_project
exec "$venv/bin/scene-actors" "$@"
