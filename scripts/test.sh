#!/usr/bin/env bash
# Run the tests, setting up whatever is missing first. Arguments go to pytest.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
install_project "[test,ray]"
# Tests that need one of these skip, and say so, where it cannot be installed.
command -v ffmpeg >/dev/null || system_packages ffmpeg || true
command -v chromium >/dev/null || system_packages chromium || true
command -v firefox-esr >/dev/null || system_packages firefox-esr || true
cd "$root"
exec "$venv/bin/python" -m pytest "$@"
