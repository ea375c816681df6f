#!/usr/bin/env bash
# Sorts the bundled sample, or your own files: ./run_local.sh news.jsonl [--out DIR] [other options of `run`]
set -euo pipefail
source "$(dirname "$0")/environment.sh"
prepare ""

if [ $# -eq 0 ]; then
    echo "Sorting the bundled sample, which is fictional and model-written."
    exec "$VENV/bin/newstopics" run "$ROOT/pipelines/sample/news.jsonl" --out out-sample --overwrite
fi
exec "$VENV/bin/newstopics" run --out out "$@"
