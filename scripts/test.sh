#!/usr/bin/env bash
# Run the tests, setting up whatever is missing first. Arguments go to pytest.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
install_project "[test,ray]"
# Tests that need one of these skip, and say so, where it cannot be installed.
command -v ffmpeg >/dev/null || system_packages ffmpeg || true
command -v chromium >/dev/null || system_packages chromium || true
command -v firefox-esr >/dev/null || system_packages firefox-esr || true
command -v mpv >/dev/null && command -v kodi >/dev/null && command -v Xvfb >/dev/null && command -v xdotool >/dev/null ||
  system_packages --no-install-recommends mpv kodi xvfb xdotool libgl1-mesa-dri fonts-dejavu-core || true
cd "$root"
exec "$venv/bin/python" -m pytest "$@"
