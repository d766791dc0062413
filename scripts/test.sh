#!/bin/sh
command -v python3 >/dev/null || { echo "Error: there is no python3. Install Python 3.11 to 3.14." >&2; exit 1; }
exec python3 "$(dirname "$0")/test.py" "$@"
