#!/usr/bin/env python3
"""Time magic-forest beside its peers, and print the tables of docs/performance.md.

Needs cargo, a C compiler, rumur, GNU time and matplotlib. Each figure is the median wall time of
whole processes, which run in turn. A peer that cannot reach our size runs a smaller job, at which
its count of forests is checked against ours, and rates are compared.
"""

import argparse
import functools
import json
import math
import os
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parent.parent
PRODUCT = str(ROOT / "target/release/magic-forest")
PEER_FOLDER = ROOT / "scripts/peers/target/release"
PEERS = ["baseline", "stateright", "Rumur"]
BUILT_IN = {"classic", "weighted", "chameleons", "ring"}
SIX_COLUMNS = "goats,wolves,lions,class,best,steps"

# Every forest up to a population, or all that one start reaches.
Size = int | tuple[int, ...]
Rules = list[tuple[list[int], list[int]]]


@dataclass(frozen=True)
class Job:
    command: str
    puzzle: str
    size: Size
    peer_size: Size
    target: float
    # Whether the target is over the fastest peer, and not over the baseline.
    over_fastest: bool = False

    @property
    def name(self) -> str:
        return f"{self.command} {self.puzzle} {describe(self.size)}"


def kanban(cards: int) -> tuple[int, ...]:
    return (cards, 0, 0, 0) * 4


JOBS = [
    Job("report", "classic", 2000, 300, 500),
    Job("report", "weighted", 1500, 300, 300),
    Job("report", "mod-14", 1500, 300, 300),
    Job("report", "five-rules", 1500, 300, 300),
    Job("report", "ring", 110, 53, 100),
    Job("report", "chameleons", 900, 300, 100),
    Job("solve", "classic", (1017, 1055, 1006), (217, 255, 206), 1500),
    Job("solve", "chameleons", (1300, 1500, 1700), (1300, 1500, 1700), 20),
    Job("solve", "ring", (25,) * 5, (25,) * 5, 20),
    Job("solve", "kanban", kanban(5), kanban(5), 2, over_fastest=True),
    Job("solve", "kanban", kanban(6), kanban(6), 2, over_fastest=True),
    Job("table", "classic", 400, 300, 10),
]

OTHER_COMMANDS = [
    "solve 17 55 6",
    "solve 2017 2055 2006",
    "solve 10170 10550 10060",
    "solve 10170 10550 10060 --threads 1",
    "solve 1000000 1 0",
    "solve 4000 5000 6000 --puzzle chameleons",
    "solve 217 255 206 --count",
    "solve 217 255 206 --odds",
    "solve 30 30 30 --odds --exact",
    "solve 1017 1055 1006 --until goats==wolves+lions*2000",
    "report --max 100",
    "report --max 3000",
    "report --max 900 --puzzle approximate-majority",
    "report --max 22 --puzzle ring --species 10",
    "check --max 2000",
    "table --from list.csv",
    "graph --max 100",
    "prove",
    "guess best --puzzle weighted",
    "survey --rules 5 --max 100 --out survey",
]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def describe(size: Size) -> str:
    if isinstance(size, int):
        return f"N ≤ {size}"
    counts = [*map(str, size)] if len(size) <= 3 else [str(size[0]), "…"]
    return f"({','.join(counts)})"


def run(command: list[str], keep_output: bool = True) -> Run:
    """Runs a command in a new folder, so that it never finds earlier results."""
    with tempfile.TemporaryDirectory() as folder:
        peak = Path(folder) / "peak"
        (Path(folder) / "list.csv").symlink_to(Path.cwd() / "list.csv")
        started = time.perf_counter()
        ran = subprocess.run(
            ["time", "-f", "%M", "-o", str(peak), *command],
            cwd=folder,
            stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - started
        # `prove` leaves the claims about winners undecided, which is status 3.
        if not ("prove" in command and ran.returncode == 3):
            ran.check_returncode()
        return Run(seconds, int(peak.read_text().split()[-1]) * 1024 / 1e6, ran.stdout or "")


def median(runs: list[Run]) -> Run:
    seconds = statistics.median(each.seconds for each in runs)
    return Run(seconds, max(each.megabytes for each in runs), runs[0].output)


@functools.cache
def model(puzzle: str) -> tuple[int, Rules]:
    species, rules = json.loads(run([str(PEER_FOLDER / "baseline"), puzzle]).output)
    return species, rules


def product(command: str, puzzle: str, size: Size) -> list[str]:
    if puzzle not in BUILT_IN:
        species, rules = model(puzzle)
        lines = [" -> ".join(" + ".join(f"x{s}" for s in side) for side in rule) for rule in rules]
        path = Path(f"{puzzle}.rules").resolve()
        path.write_text("\n".join([f"species x0..x{species - 1}", *lines]))
        puzzle = str(path)
    where = ["--max", str(size)] if isinstance(size, int) else [*map(str, size)]
    form = ["--columns", SIX_COLUMNS] if command == "table" else ["--json"]
    return [PRODUCT, command, *where, *form, "--quiet", "--puzzle", puzzle]


def murphi(puzzle: str, size: Size) -> str:
    species, rules = model(puzzle)
    names = [f"x{s}" for s in range(species)]
    most = size if isinstance(size, int) else max(size) if puzzle == "kanban" else sum(size)
    text = "".join(f"var {name}: 0..{most};\n" for name in names)
    if isinstance(size, int):
        # Rumur has no set of starts with a bounded sum. It starts from the empty forest, with
        # rules that add one animal of a species where no later species has any.
        text += f"startstate begin {''.join(f'{name} := 0; ' for name in names)}end;\n"
        for at, name in enumerate(names):
            room = [f"{' + '.join(names)} < {size}", *(f"{later} = 0" for later in names[at + 1 :])]
            text += f"rule {' & '.join(room)} ==> begin {name} := {name} + 1; end;\n"
    else:
        counts = "".join(f"{name} := {count}; " for name, count in zip(names, size, strict=True))
        text += f"startstate begin {counts}end;\n"
    for takes, gives in rules:
        guard = " & ".join(f"x{s} >= {takes.count(s)}" for s in sorted(set(takes)))
        changes = {s: gives.count(s) - takes.count(s) for s in sorted({*takes, *gives})}
        updates = "".join(f"x{s} := x{s} {by:+}; " for s, by in changes.items() if by)
        text += f"rule {guard} ==> begin {updates}end;\n"
    return text


@functools.cache
def peer(name: str, puzzle: str, size: Size) -> list[str]:
    if name != "Rumur":
        where = ["max", str(size)] if isinstance(size, int) else ["from", *map(str, size)]
        return [str(PEER_FOLDER / name), puzzle, *where]
    stem = Path(tempfile.mkdtemp(dir=".")).resolve() / "model"
    stem.with_suffix(".m").write_text(murphi(puzzle, size))
    options = ["--deadlock-detection=off", "--counterexample-trace=off", "--value-type=int32_t"]
    options += [f"--threads={len(os.sched_getaffinity(0))}", "--quiet"]
    subprocess.run(["rumur", *options, f"--output={stem}.c", f"{stem}.m"], check=True)
    compiler = ["cc", "-std=c11", "-O3", "-march=native", "-o", str(stem), f"{stem}.c"]
    subprocess.run([*compiler, "-lpthread"], check=True)
    return [str(stem)]


def forests_reached(name: str, output: str) -> int:
    return int(re.findall(r"(\d+) states, ", output)[-1] if name == "Rumur" else output)


def compare(job: Job, rounds: int) -> dict[str, float]:
    """Prints a job's row, and gives each explorer's forests a second."""
    ours = product(job.command, job.puzzle, job.size)
    commands = {name: peer(name, job.puzzle, job.peer_size) for name in PEERS}
    commands["magic-forest"] = ours
    runs: dict[str, list[Run]] = {name: [] for name in [*commands, "one thread"]}
    for _ in range(rounds):
        for name, command in commands.items():
            runs[name].append(run(command, keep_output=name in PEERS or job.command != "table"))
        runs["one thread"].append(run([*ours, "--threads", "1"], keep_output=False))
    medians = {name: median(each) for name, each in runs.items()}

    counting = "solve" if job.command == "solve" else "report"
    expected = json.loads(run(product(counting, job.puzzle, job.peer_size)).output)["forests"]
    rates = {}
    for name in PEERS:
        reached = forests_reached(name, medians[name].output)
        if reached != expected:
            raise SystemExit(f"{job.name}: {name} reached {reached} forests, and we {expected}")
        rates[name] = reached / medians[name].seconds
    own = medians["magic-forest"]
    if isinstance(job.size, int):
        forests = math.comb(job.size + model(job.puzzle)[0], job.size)
    else:
        forests = json.loads(own.output)["forests"]
    ratio = forests / own.seconds / (max(rates.values()) if job.over_fastest else rates["baseline"])
    rates["magic-forest"] = forests / own.seconds

    cells = [job.name, f"{own.seconds:.3f}", f"{rates['magic-forest'] / 1e6:,.0f}"]
    cells += [f"{own.megabytes:.0f}", f"{medians['one thread'].seconds / own.seconds:.2f}"]
    cells += ["same" if job.size == job.peer_size else describe(job.peer_size)]
    cells += [f"{rates[name] / 1e6:.1f} ({medians[name].megabytes:.0f})" for name in PEERS]
    cells += [f"{ratio:,.0f}×" if ratio > 10 else f"{ratio:.1f}×", f"{job.target:,}×"]
    print(f"| {' | '.join(cells)} |", flush=True)
    return rates


def draw(rates: dict[str, dict[str, float]], path: Path) -> None:
    figure = Figure(figsize=(9, 5.5), layout="constrained")
    axes = figure.subplots()
    looks = zip(["magic-forest", *PEERS], ["#0072b2", "#e69f00", "#009e73", "#cc79a7"], "osD^")
    for name, colour, marker in looks:
        values = [each[name] for each in rates.values()]
        axes.scatter(values, list(rates), label=name, color=colour, marker=marker, zorder=2)
    axes.set(xscale="log", xlabel="forests a second", title="magic-forest beside its peers")
    axes.invert_yaxis()
    axes.grid(color="#e4e4e4")
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=120, metadata={"Software": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="just the jobs with this in their name")
    parser.add_argument("--chart", type=Path, help="where to save a chart of the rates")
    options = parser.parse_args()
    chart = options.chart and options.chart.resolve()
    for folder in [ROOT, ROOT / "scripts/peers"]:
        subprocess.run(["cargo", "build", "--release", "--locked", "-q"], cwd=folder, check=True)

    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        rows = (f"{i * 7919 % 331},{i * 104729 % 317},{i % 353}" for i in range(100_000))
        Path("list.csv").write_text("\n".join(["goats,wolves,lions", *rows]))
        columns = ["job", "s", "M/s", "MB", "gain from threads", "peers' size", *PEERS]
        print(f"| {' | '.join(columns)} | ratio | target |\n{'|---' * (len(columns) + 2)}|")
        rates = {job.name: compare(job, options.rounds) for job in JOBS if options.only in job.name}
        print("\n| command | s | MB |\n|---|---|---|")
        for text in (text for text in OTHER_COMMANDS if options.only in text):
            command = [PRODUCT, *text.split(), "--quiet"]
            timed = median([run(command, keep_output=False) for _ in range(options.rounds)])
            print(f"| `{text}` | {timed.seconds:.3f} | {timed.megabytes:.0f} |", flush=True)
    if chart:
        draw(rates, chart)


if __name__ == "__main__":
    main()
