#!/usr/bin/env python3
"""Time magic-forest beside its peers, and print the tables of docs/performance.md.

Needs cargo, a C compiler, rumur, GNU time and matplotlib. Each figure is the median wall time of
whole processes, which run in turn. A peer that cannot reach our size runs a smaller job, at which
its count of forests is checked against ours, and rates are compared.

The jobs on odds also need stormpy, and run once each, since Storm takes long.
"""

import argparse
import functools
import importlib.util
import json
import math
import os
import re
import statistics
import subprocess
import sys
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
    # Whether it is over the baseline's best rate in any round of any job that is marked so.
    over_best: bool = False

    @property
    def name(self) -> str:
        return f"{self.command} {self.puzzle} {describe(self.size)}"


def kanban(cards: int) -> tuple[int, ...]:
    return (cards, 0, 0, 0) * 4


JOBS = [
    Job("report", "classic", 2000, 300, 300, over_best=True),
    Job("report", "weighted", 1500, 300, 300, over_best=True),
    Job("report", "mod-14", 1500, 300, 300, over_best=True),
    Job("report", "five-rules", 1500, 300, 300, over_best=True),
    Job("report", "ring", 110, 53, 100),
    Job("report", "chameleons", 900, 300, 100),
    Job("solve", "classic", (1017, 1055, 1006), (217, 255, 206), 1500),
    Job("solve", "chameleons", (1300, 1500, 1700), (1300, 1500, 1700), 20),
    Job("solve", "ring", (25,) * 5, (25,) * 5, 20),
    Job("solve", "kanban", kanban(5), kanban(5), 2, over_fastest=True),
    Job("solve", "kanban", kanban(6), kanban(6), 2, over_fastest=True),
    Job("table", "classic", 400, 300, 10),
]


@dataclass(frozen=True)
class OddsJob:
    """The chance that a species is there at the end, where each rule takes two species."""

    puzzle: str
    # A start; or a population, for every start of it that is made of the first two species.
    size: Size
    winner: int

    @property
    def name(self) -> str:
        size = f"every input of {self.size}" if isinstance(self.size, int) else describe(self.size)
        return f"odds {self.puzzle} {size}"


ODDS_JOBS = [
    OddsJob("rock-paper-scissors", (100, 100, 100), 0),
    OddsJob("approximate-majority", 200, 1),
    OddsJob("approximate-majority", (550, 450, 0), 1),
    OddsJob("approximate-majority", (1100, 900, 0), 1),
    OddsJob("three-opinions", (60, 50, 40, 0), 2),
]

ODDS_RULES: dict[str, Rules] = {
    "rock-paper-scissors": [([s, (s + 1) % 3], [s]) for s in range(3)],
    "approximate-majority": [
        rule for s in range(2) for rule in [([s, 1 - s], [s, 2]), ([s, 2], [s, s])]
    ],
    "three-opinions": [
        ([s, other], [s, s if other == 3 else 3])
        for s in range(3)
        for other in range(4)
        if other != s
    ],
}
STORM_SECONDS = 30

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
        # `prove` leaves the claims about winners undecided, and `timeout` may end a slow peer.
        is_undecided = "prove" in command and ran.returncode == 3
        if not (is_undecided or (command[0] == "timeout" and ran.returncode == 124)):
            ran.check_returncode()
        return Run(seconds, int(peak.read_text().split()[-1]) * 1024 / 1e6, ran.stdout or "")


def median(runs: list[Run]) -> Run:
    seconds = statistics.median(each.seconds for each in runs)
    return Run(seconds, max(each.megabytes for each in runs), runs[0].output)


@functools.cache
def model(puzzle: str) -> tuple[int, Rules]:
    if puzzle in ODDS_RULES:
        return 1 + max(max(takes) for takes, _ in ODDS_RULES[puzzle]), ODDS_RULES[puzzle]
    species, rules = json.loads(run([str(PEER_FOLDER / "baseline"), puzzle]).output)
    return species, rules


def rules_file(puzzle: str) -> str:
    species, rules = model(puzzle)
    lines = [" -> ".join(" + ".join(f"x{s}" for s in side) for side in rule) for rule in rules]
    path = Path(f"{puzzle}.rules").resolve()
    path.write_text("\n".join([f"species x0..x{species - 1}", *lines]))
    return str(path)


def product(command: str, puzzle: str, size: Size) -> list[str]:
    if puzzle not in BUILT_IN:
        puzzle = rules_file(puzzle)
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


@dataclass(frozen=True)
class Comparison:
    # The job's row, up to its ratio.
    cells: list[str]
    # Each explorer's forests a second, and the baseline's in its best round.
    rates: dict[str, float]
    best_of_baseline: float


def compare(job: Job, rounds: int) -> Comparison:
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
    rates["magic-forest"] = forests / own.seconds

    cells = [job.name, f"{own.seconds:.3f}", f"{rates['magic-forest'] / 1e6:,.0f}"]
    cells += [f"{own.megabytes:.0f}", f"{medians['one thread'].seconds / own.seconds:.2f}"]
    cells += ["same" if job.size == job.peer_size else describe(job.peer_size)]
    cells += [f"{rates[name] / 1e6:.1f} ({medians[name].megabytes:.0f})" for name in PEERS]
    return Comparison(cells, rates, expected / min(each.seconds for each in runs["baseline"]))


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(columns: list[str]) -> None:
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio > 10 else f"{ratio:.2g}×"


def compare_explorers(jobs: list[Job], rounds: int) -> dict[str, dict[str, float]]:
    """Prints a row for each job, and gives its rates."""
    found = {job: compare(job, rounds) for job in jobs}
    columns = ["job", "s", "M/s", "MB", "gain from threads", "peers' size", *PEERS]
    print_header([*columns, "ratio", "target"])
    for job, each in found.items():
        if job.over_best:
            rival = max(found[other].best_of_baseline for other in jobs if other.over_best)
        else:
            rival = max(each.rates[name] for name in (PEERS if job.over_fastest else ["baseline"]))
        print_row([*each.cells, times(each.rates["magic-forest"] / rival), f"{job.target:,}×"])
    return {job.name: each.rates for job, each in found.items()}


def compare_measures(rounds: int) -> None:
    """Sweeps of the classic puzzle: odds beside the baseline, and `most` beside `best`."""

    def rate(command: list[str], most: int) -> float:
        timed = median([run(command, keep_output=False) for _ in range(rounds)])
        return math.comb(most + 3, 3) / timed.seconds

    def check(claim: str) -> float:
        return rate([PRODUCT, "check", claim, "--max", "2000", "--quiet"], 2000)

    baseline = peer("baseline", "classic", 300)
    rival = math.comb(303, 3) / min(run(baseline).seconds for _ in range(rounds))
    table = [PRODUCT, "table", "--min", "1500", "--max", "1500", "--where", "goats == wolves"]
    chance = rate([*table, "--columns", "goats,chance(stable and lions > 0)", "--quiet"], 1500)
    best = check("best <= N")
    most = check("most(lions) <= N")
    print_header(["measure", "M/s", "beside", "M/s", "ratio", "target"])
    for name, own, other_name, other, target in [
        ("`chance(stable and lions > 0)`, N ≤ 1500", chance, "the baseline", rival, 100),
        ("`most(lions)`, N ≤ 2000", most, "`best`", best, 0.5),
    ]:
        cells = [name, f"{own / 1e6:,.0f}", other_name, f"{other / 1e6:,.1f}"]
        print_row([*cells, times(own / other), f"{target}×"])


def prism(job: OddsJob) -> str:
    species, rules = model(job.puzzle)
    size = job.size
    text = "ctmc\nmodule forest\n"
    for s in range(species):
        span = f"[0..{size}]" if isinstance(size, int) else f"[0..{sum(size)}] init {size[s]}"
        text += f"x{s}: {span};\n"
    guards = [" & ".join(f"x{s} > 0" for s in takes) for takes, _ in rules]
    for guard, (takes, gives) in zip(guards, rules, strict=True):
        changes = {s: gives.count(s) - takes.count(s) for s in range(species)}
        updates = " & ".join(f"(x{s}' = x{s} {by:+})" for s, by in changes.items() if by)
        text += f"[] {guard} -> {' * '.join(f'x{s}' for s in takes)}: {updates};\n"
    text += "endmodule\n"
    if isinstance(size, int):
        rest = "".join(f" & x{s} = 0" for s in range(2, species))
        text += f"init x0 + x1 = {size}{rest} endinit\n"
    return text + f'label "goal" = x{job.winner} > 0 & !({" | ".join(guards)});\n'


def our_odds(job: OddsJob) -> tuple[Run, list[float]]:
    common = ["--quiet", "--puzzle", rules_file(job.puzzle)]
    if isinstance(job.size, int):
        starts = ["--inputs", "x0,x1", "--min", str(job.size), "--max", str(job.size)]
        columns = ["--columns", f"chance(stable and x{job.winner} > 0)"]
        ran = run([PRODUCT, "table", *starts, *columns, *common])
        return ran, [float(line) for line in ran.output.split("\n")[1:-1]]
    ran = run([PRODUCT, "solve", *map(str, job.size), "--odds", "--json", *common])
    outcomes = json.loads(ran.output)["outcomes"]
    return ran, [sum(each["probability"] for each in outcomes if each["forest"][job.winner])]


def compare_odds(job: OddsJob) -> None:
    """Storm's time is its own count, which leaves out the start of Python."""
    own, chances = our_odds(job)
    path = Path("model.prism").resolve()
    path.write_text(prism(job))
    script = str(ROOT / "scripts/storm_odds.py")
    storm = run(["timeout", str(STORM_SECONDS), sys.executable, script, str(path)])
    last_line = storm.output.strip().rpartition("\n")[2]
    if last_line.startswith("{"):
        answer = json.loads(last_line)
        for ours, theirs in zip(sorted(chances), sorted(answer["chances"]), strict=True):
            if not math.isclose(ours, theirs, rel_tol=1e-5, abs_tol=1e-6):
                raise SystemExit(f"{job.name}: Storm has the chance {theirs}, and we {ours}")
        over, seconds = "", answer["seconds"]
    else:
        over, seconds = "over ", storm.seconds
    cells = [job.name, f"{own.seconds:.3f}", f"{own.megabytes:.0f}"]
    cells += [f"{over}{seconds:.2f}", f"{storm.megabytes:.0f}"]
    print_row([*cells, over + times(seconds / own.seconds), "2×"])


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
        jobs = [job for job in JOBS if options.only in job.name]
        rates = compare_explorers(jobs, options.rounds) if jobs else {}
        if options.only in "odds and measures":
            compare_measures(options.rounds)
        odds_jobs = [job for job in ODDS_JOBS if options.only in job.name]
        if odds_jobs and not importlib.util.find_spec("stormpy"):
            print("\nThe odds beside Storm's are skipped, since stormpy is not installed.")
        elif odds_jobs:
            print_header(["job", "s", "MB", "Storm's s", "Storm's MB", "ratio", "target"])
            for odds_job in odds_jobs:
                compare_odds(odds_job)
        print_header(["command", "s", "MB"])
        for text in (text for text in OTHER_COMMANDS if options.only in text):
            command = [PRODUCT, *text.split(), "--quiet"]
            timed = median([run(command, keep_output=False) for _ in range(options.rounds)])
            print_row([f"`{text}`", f"{timed.seconds:.3f}", f"{timed.megabytes:.0f}"])
    if chart:
        draw(rates, chart)


if __name__ == "__main__":
    main()
