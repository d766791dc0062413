#!/bin/sh
for python in python3 python3.14 python3.13 python3.12 python3.11; do
  command -v $python >/dev/null && exec $python "$(dirname "$(readlink -f "$0")")/test.py" "$@"
done
echo "Error: no Python was found. Install Python 3.11 to 3.14." >&2
exit 1
