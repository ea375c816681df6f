#!/usr/bin/env bash
# Runs the tests; arguments go to pytest. Those that need a server or a browser skip without it.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
prepare dev
cd "$ROOT"
exec "$VENV/bin/python" -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile "$@"
