#!/usr/bin/env python3
"""Measure how often `guess` finds and proves a formula for a random puzzle.

The species are a, b, c and so on, and the rules are all different. A rule takes two or three
animals and lowers the population by one or two.
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / "target/release/magic-forest"


def random_puzzle(chance: random.Random, species: str, count: int) -> list[str]:
    def side(animals: int) -> str:
        return " + ".join(sorted(chance.choices(species, k=animals))) or "0"

    rules: set[str] = set()
    while len(rules) < count:
        taken = chance.choice([2, 3])
        rules.add(f"{side(taken)} -> {side(taken - chance.choice([1, 2]))}")
    return sorted(rules)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--puzzles", type=int, default=100)
    parser.add_argument("--species", type=int, default=3, choices=range(2, 9))
    parser.add_argument("--rules", type=int, default=3, choices=range(1, 13))
    parser.add_argument("--guess", default="best", help="the expression, such as 'wins(a)'")
    parser.add_argument("--binary", type=Path, help="a program to run, in place of a fresh build")
    parser.add_argument("--timeout", default="30", help="seconds for each puzzle")
    options = parser.parse_args()
    if options.binary is None:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)

    program = str(options.binary or BINARY)
    species = "abcdefgh"[: options.species]
    chance = random.Random(options.seed)
    verdicts: Counter[str] = Counter()
    seconds: list[float] = []
    cases: list[int] = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "random.rules"
        for _ in range(options.puzzles):
            rules = random_puzzle(chance, species, options.rules)
            path.write_text("\n".join([f"species {' '.join(species)}", *rules]))
            command = [program, "guess", options.guess, "-q", "--json", "--puzzle", str(path)]
            started = time.perf_counter()
            ran = subprocess.run(
                [*command, "--timeout", options.timeout], stdout=subprocess.PIPE, check=False
            )
            seconds.append(time.perf_counter() - started)
            guess = json.loads(ran.stdout)
            verdicts[guess["verdict"]] += 1
            size = max((guess["formula"] or guess["partial"]).count("\n") - 1, 1)
            if guess["formula"]:
                cases.append(size)
            print(f"{guess['verdict']:8}{seconds[-1]:5.1f} s {size:4} cases  {'; '.join(rules)}")
    print(
        f"{dict(verdicts)}; seconds: median {statistics.median(seconds):.1f}, "
        f"longest {max(seconds):.1f}; cases: median {statistics.median(cases or [0])}, "
        f"most {max(cases, default=0)}"
    )


if __name__ == "__main__":
    main()
