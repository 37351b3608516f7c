#!/usr/bin/env bash
# Submits a survey to Slurm: an array of shards, then one job that finishes whatever they left
# and writes the table. Prints the two job ids.
#
#   scripts/slurm-survey.sh SHARDS [SBATCH OPTION...] -- SURVEY ARGUMENT...
#   scripts/slurm-survey.sh 64 --cpus-per-task=8 --mem=16G -- *.rules --max 3000 --out survey
#
# MAGIC_FOREST names the program, if it is not on PATH.
set -euo pipefail

usage() {
    echo "usage: $0 SHARDS [SBATCH OPTION...] -- SURVEY ARGUMENT..." >&2
    exit 2
}

[[ ${1:-} =~ ^[1-9][0-9]*$ ]] || usage
shards=$1
shift
# Slurm tells a job its processors only if they were asked for. A later option overrides this one.
options=(--parsable --requeue --cpus-per-task=1)
while [[ $# -gt 0 && $1 != -- ]]; do
    options+=("$1")
    shift
done
[[ $# -gt 1 ]] || usage
shift
program=$(command -v "${MAGIC_FOREST:-magic-forest}") || {
    echo "magic-forest is not on PATH, and MAGIC_FOREST does not name it" >&2
    exit 2
}

# The survey's arguments reach the jobs as arguments, never as shell text.
array=$(
    sbatch "${options[@]}" --job-name=survey-shard --array="1-$shards" /dev/stdin \
        "$program" survey "$@" <<'JOB'
#!/bin/sh
exec "$@" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"
JOB
)
# afterany, since a shard that finds a false claim or is cancelled does not exit with 0.
table=$(
    sbatch "${options[@]}" --job-name=survey-table --dependency="afterany:${array%%;*}" /dev/stdin \
        "$program" survey "$@" <<'JOB'
#!/bin/sh
exec "$@"
JOB
)
echo "${array%%;*} ${table%%;*}"
