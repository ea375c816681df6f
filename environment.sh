# Sourced by the run_*.sh scripts. `prepare EXTRAS` makes .venv beside this file and installs the project in it.
# It does nothing while pyproject.toml is unchanged.

ROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
VENV="$ROOT/.venv"

prepare() {
    local extras="$1"
    local stamp="$VENV/installed-${extras:-core}.toml"
    cmp -s "$ROOT/pyproject.toml" "$stamp" && return
    echo "Installing into $VENV. This happens once." >&2
    if [ ! -x "$VENV/bin/pip" ]; then
        local python="${PYTHON:-python3}"
        if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            echo "Python 3.11 or later is needed. Name one with PYTHON=python3.11." >&2
            exit 1
        fi
        "$python" -m venv "$VENV"
    fi
    if command -v uv >/dev/null; then
        uv pip install --quiet --compile-bytecode --python "$VENV/bin/python" --editable "$ROOT${extras:+[$extras]}"
    else
        "$VENV/bin/pip" install --quiet --editable "$ROOT${extras:+[$extras]}"
    fi
    "$VENV/bin/python" -m compileall -q "$ROOT/ldatransforms" "$ROOT/pipelines"
    cp "$ROOT/pyproject.toml" "$stamp"
}
