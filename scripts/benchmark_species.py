#!/usr/bin/env python3
"""Time sweeps of many species, and print the tables of docs/performance.md for them.

Reports run in turn with the baseline, which takes a smaller bound on the same rules. Its count of
forests is checked against ours there, and rates are compared.
"""

import argparse
import json
import math
import os
import random
import subprocess
import tempfile
from pathlib import Path

from benchmark import (
    PRODUCT,
    ROOT,
    median,
    model,
    peer,
    print_header,
    print_row,
    product,
    run,
    times,
)

# The puzzle, our bound, the baseline's bound, and the target.
REPORTS = [
    ("random-8", 40, 21, 150),
    ("ring-10", 28, 16, 150),
    ("random-12", 20, 13, 150),
    ("ring-15", 16, 11, 150),
    ("kanban", 12, 10, 20),
]

# The arguments of `check`, and the target in seconds.
CHECKS = [
    ("--max 60 --puzzle k-species --species 10", 1),
    ("--max 120 --puzzle k-species --species 10", 60),
    ("--max 80 --puzzle any-third --species 10", 15),
    ("--max 1 --puzzle ring --species 5000", 2),
    ("--max 1 --puzzle random-5000.rules", 2),
]


def compare_report(puzzle: str, most: int, peers_most: int, target: int, rounds: int) -> None:
    commands = [product("report", puzzle, most), peer("baseline", puzzle, peers_most)]
    runs = [[run(command) for command in commands] for _ in range(rounds)]
    own, rival = (median(list(each)) for each in zip(*runs, strict=True))
    expected = json.loads(run(product("report", puzzle, peers_most)).output)["forests"]
    if int(rival.output) != expected:
        raise SystemExit(f"{puzzle}: the baseline reached {rival.output}, and we {expected}")
    rate = math.comb(most + model(puzzle)[0], most) / own.seconds
    rivals_rate = expected / rival.seconds
    cells = [f"{puzzle} N ≤ {most}", f"{own.seconds:.2f}", f"{rate / 1e6:,.0f}"]
    cells += [f"{own.megabytes:,.0f}", f"N ≤ {peers_most}", f"{rivals_rate / 1e6:.1f}"]
    print_row([*cells, times(rate / rivals_rate), f"{target}×"])


def random_rules(species: int) -> str:
    """As many rules as species, each of which takes one or two animals and gives one or two."""
    chance = random.Random(species)

    def side() -> str:
        return " + ".join(f"x{at}" for at in chance.sample(range(species), chance.randint(1, 2)))

    rules = (f"{side()} -> {side()}" for _ in range(species))
    return "\n".join([f"species x0..x{species - 1}", *rules])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for folder in [ROOT, ROOT / "scripts/peers"]:
        subprocess.run(["cargo", "build", "--release", "--locked", "-q"], cwd=folder, check=True)

    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        print_header(["report", "s", "M/s", "MB", "baseline's size", "its M/s", "ratio", "target"])
        for job in REPORTS:
            compare_report(*job, options.rounds)

        large = Path("random-5000.rules").resolve()
        large.write_text(random_rules(5000))
        print_header(["`check`", "s", "MB", "target"])
        for text, target in CHECKS:
            arguments = [str(large) if word == large.name else word for word in text.split()]
            command = [PRODUCT, "check", *arguments, "--quiet"]
            timed = median([run(command) for _ in range(options.rounds)])
            cells = [f"`{text}`", f"{timed.seconds:.2f}", f"{timed.megabytes:,.0f}"]
            print_row([*cells, f"{target} s"])


if __name__ == "__main__":
    main()
