#!/usr/bin/env bash
# Installs one pinned Python tool under .cache/, once, and prints the folder of its programs.
set -euo pipefail

requirement=$1
venv="$(cd "$(dirname "$0")/.." && pwd)/.cache/${requirement/==/-}"
if [[ ! -e $venv/installed ]]; then
  echo "Installing $requirement" >&2
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check "$requirement" >&2
  touch "$venv/installed"
fi
echo "$venv/bin"
