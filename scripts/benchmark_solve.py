#!/usr/bin/env python3
"""Time `solve` on many species beside Storm's decision diagrams, and print a table.

Needs a release build, GNU time, stormpy, and matplotlib for the helpers of benchmark.py. Our figure
is the median wall time of three whole processes. Storm runs once, and only counts the forests; its
time leaves out the start of Python, and its count is checked against ours.
"""

import argparse
import itertools
import json
import math
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from benchmark import PRODUCT, ROOT, median, run

MEMORY = "2G"
ROUNDS = 3
# The seconds after which a run without diagrams, and one of Storm, are stopped.
EXPLICIT_SECONDS = 2
STORM_SECONDS = 5
# No job is begun later than this, so that a run ends within three minutes.
LAST_START_SECONDS = 160
# A net that reaches fewer forests is solved before a process has started.
FEWEST_FORESTS = 1_000_000

Side = Counter[int]


@dataclass(frozen=True)
class Net:
    name: str
    start: list[int]
    rules: list[tuple[Side, Side]]
    # The file that it was read from, if it has one.
    path: Path | None = None


def net(name: str, start: list[int], rules: list[tuple[list[int], list[int]]]) -> Net:
    return Net(name, start, [(Counter(takes), Counter(gives)) for takes, gives in rules])


def ring(species: int, each: int) -> Net:
    rules = [([s, (s + 1) % species], [(s + 2) % species]) for s in range(species)]
    return net(f"ring of {species}, {each} each", [each] * species, rules)


def k_species(species: int, each: int) -> Net:
    rules = [([other for other in range(species) if other != s], [s]) for s in range(species)]
    return net(f"k-species, {species}, {each} each", [each] * species, rules)


def any_third(species: int, each: int) -> Net:
    pairs = itertools.combinations(range(species), 2)
    rules = [([*pair], [s]) for pair in pairs for s in range(species) if s not in pair]
    return net(f"any-third, {species}, {each} each", [each] * species, rules)


def philosophers(diners: int) -> Net:
    rules = []
    for diner in range(diners):
        think, fork, left, right, eat = range(5 * diner, 5 * diner + 5)
        other = (fork + 5) % (5 * diners)
        rules += [([think, fork], [left]), ([left, other], [eat])]
        rules += [([think, other], [right]), ([right, fork], [eat])]
        rules += [([eat], [think, fork, other])]
    return net(f"{diners} philosophers", [1, 1, 0, 0, 0] * diners, rules)


def read_pnml(path: Path) -> Net:
    def number(element: ElementTree.Element, label: str, default: int) -> int:
        return int(element.findtext(f"{{*}}{label}/{{*}}text") or default)

    root = ElementTree.parse(path).getroot()
    places = root.findall(".//{*}place")
    species = {place.get("id"): at for at, place in enumerate(places)}
    rules = {each.get("id"): (Side(), Side()) for each in root.findall(".//{*}transition")}
    for arc in root.findall(".//{*}arc"):
        source, target = arc.get("source"), arc.get("target")
        if source in species:
            rules[target][0][species[source]] += number(arc, "inscription", 1)
        else:
            rules[source][1][species[target]] += number(arc, "inscription", 1)
    start = [number(place, "initialMarking", 0) for place in places]
    return Net(path.stem, start, [*rules.values()], path.resolve())


def nets(folder: Path | None) -> Iterator[Net]:
    yield from (ring(*size) for size in [(5, 25), (7, 15), (8, 12), (10, 10), (14, 5)])
    yield from [k_species(8, 30), any_third(8, 3), philosophers(1000)]
    if folder:
        yield from map(read_pnml, sorted(folder.glob("*.pnml")))


def solve(job: Net, scratch: Path) -> list[str]:
    command = [PRODUCT, "solve", "--json", "--quiet", "--memory", MEMORY, "--puzzle"]
    if job.path:
        return [*command, str(job.path)]
    sides = [[" + ".join(f"x{s}" for s in side.elements()) for side in rule] for rule in job.rules]
    path = scratch / "job.rules"
    path.write_text("\n".join([f"species x0..x{len(job.start) - 1}", *map(" -> ".join, sides)]))
    return [*command, str(path), *map(str, job.start)]


def prism(job: Net, most: int) -> str:
    lines = [f"x{s} : [0..{most}] init {count};" for s, count in enumerate(job.start)]
    for takes, gives in job.rules:
        changes = {s: gives[s] - takes[s] for s in takes | gives if gives[s] != takes[s]}
        guards = [f"x{s} >= {count}" for s, count in takes.items()]
        guards += [f"x{s} <= {most - change}" for s, change in changes.items() if change > 0]
        updates = [f"(x{s}' = x{s} + ({change}))" for s, change in changes.items()]
        lines.append(f"[] {' & '.join(guards) or 'true'} -> 1 : {' & '.join(updates) or 'true'};")
    return "\n".join(["ctmc", "module net", *lines, "endmodule"])


def storm(job: Net, forests: int, scratch: Path) -> str:
    """Storm needs a bound on the counts. It gets the fewest bits with which it finds every forest."""
    script = str(ROOT / "scripts/storm_count.py")
    path = scratch / "job.prism"
    fewest = max(job.start).bit_length()
    for bits in range(fewest, fewest + 4):
        path.write_text(prism(job, 2**bits - 1))
        ran = run(["timeout", str(STORM_SECONDS), sys.executable, script, str(path)])
        if '"states"' not in ran.output:
            return f"over {STORM_SECONDS}"
        found = json.loads(ran.output.splitlines()[-1])
        if found["states"] == forests:
            return f"{found['seconds']:.2f}"
    raise SystemExit(f"{job.name}: Storm counts {found['states']} forests, and we count {forests}")


def without_diagrams(command: list[str], forests: int) -> str:
    try:
        # The shell hides the message of a run that is stopped.
        quiet = ["sh", "-c", 'exec "$@" 2>/dev/null', "sh"]
        ran = run(["timeout", str(EXPLICIT_SECONDS), *quiet, *command, "--force", "diagram=off"])
    except subprocess.CalledProcessError:
        return "too large"
    if not ran.output:
        return f"over {EXPLICIT_SECONDS}"
    if int(json.loads(ran.output)["forests"]) != forests:
        raise SystemExit(f"{command}: the count depends on the path")
    return f"{ran.seconds:.3f}"


def row(job: Net, scratch: Path) -> list[str] | None:
    command = solve(job, scratch)
    ours = median([run(command) for _ in range(ROUNDS)])
    answer = json.loads(ours.output)
    forests = int(answer["forests"])
    if forests < FEWEST_FORESTS:
        return None
    return [
        job.name,
        f"{forests:,}" if forests < 10**15 else f"10^{math.log10(forests):.0f}",
        "no outcome" if answer["steps"] is None else str(answer["steps"]),
        f"{ours.seconds:.3f}",
        f"{ours.megabytes:.0f}",
        without_diagrams(command, forests),
        storm(job, forests, scratch),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="more nets, as .pnml files")
    parser.add_argument("--only", default="", help="just the jobs whose name has this text")
    arguments = parser.parse_args()
    print("| job | forests | steps | s | MB | s without diagrams | Storm's s |")
    print("|---|---|---|---|---|---|---|")
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        for job in (job for job in nets(arguments.folder) if arguments.only in job.name):
            if time.perf_counter() - started > LAST_START_SECONDS:
                print(f"out of time: run {job.name} with --only", file=sys.stderr)
            elif cells := row(job, Path(scratch)):
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
