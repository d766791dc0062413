# Sourced by run.sh and test.sh: makes .venv, and installs the project into it when pyproject.toml changes.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

# Install Debian packages where that needs no password; elsewhere, say what is missing.
system_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "Install these with your package manager: $*" >&2
  elif [ "$(id -u)" = 0 ]; then
    apt-get update -qq >&2 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
  else
    echo "Run: sudo apt-get install $*" >&2
  fi
}

# The argument lists extras, such as "[test,ray]".
install_project() {
  local stamp="$venv/installed${1:-}"
  cmp -s "$root/pyproject.toml" "$stamp" && return
  echo "Installing into $venv" >&2
  if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
    python3 -c 'import ensurepip' 2>/dev/null || system_packages python3-venv
    python3 -m venv --clear "$venv"
  fi
  "$venv/bin/python" -m pip install --quiet --editable "$root${1:-}" >&2
  "$venv/bin/python" -c 'import cv2' 2>/dev/null || system_packages libgl1 libglib2.0-0
  "$venv/bin/python" -c 'import cv2'
  cp "$root/pyproject.toml" "$stamp"
}
