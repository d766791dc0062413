#!/usr/bin/env bash
# Pin every package in constraints.txt, and check that each supported system has wheels for them.
# Arguments go to uv: --upgrade takes the newest versions.
set -euo pipefail
cd "$(dirname "$0")/.."
resolve() { "${UV:-.venv/bin/uv}" pip compile --quiet --only-binary :all: pyproject.toml "$@"; }

resolve --universal --python-version 3.11 --all-extras --no-annotate --custom-compile-command scripts/lock.sh \
  --output-file constraints.txt "$@"

export MACOSX_DEPLOYMENT_TARGET=14.0
for system in {x86_64,aarch64}-manylinux_2_28 x86_64-pc-windows-msvc {aarch64,x86_64}-apple-darwin; do
  for python in 3.11 3.12 3.13 3.14; do
    [ "$system $python" != "x86_64-apple-darwin 3.14" ] || continue
    echo "$system, Python $python"
    resolve --constraint constraints.txt --extra test --python-platform "$system" --python-version "$python" >/dev/null
  done
done
