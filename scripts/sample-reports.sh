#!/usr/bin/env bash
# Writes the committed samples under reports/ again. The survey's formulas need Z3.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo run --release -- report --max 1000 --table-max 20 --out reports/classic
rm -rf reports/survey/results
cargo run --release -- survey --species 3 --rules 1-3 --takes 2 --gives 1 --max 100 \
    --guess best --out reports/survey
