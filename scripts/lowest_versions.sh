#!/usr/bin/env bash
# Install the lowest version of each direct dependency that pyproject.toml allows, and run the demo on them.
# Arguments go to pytest, which then runs there too.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
install_project "[test,ray]"
cd "$root"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$venv/bin/python" - >"$scratch/lowest.txt" <<'END'
import tomllib

with open("pyproject.toml", "rb") as file:
    for requirement in tomllib.load(file)["project"]["dependencies"]:
        assert ">=" in requirement, f"{requirement} has no lower bound"
        print(requirement.replace(">=", "=="))
END
python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --no-compile --requirement "$scratch/lowest.txt" --editable ".[test]"

export SCENE_ACTORS_CACHE=$scratch/cache
"$scratch/venv/bin/scene-actors" demo --out "$scratch/demo" --models "$("$venv/bin/python" -m tests.weights)" | grep "Actor A"
"$scratch/venv/bin/scene-actors" process --help >/dev/null
if [ $# -gt 0 ]; then
  "$scratch/venv/bin/pytest" "$@"
fi
