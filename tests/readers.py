"""Reads the program's files with the tools that users have: pandas, networkx and Graphviz."""

import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import networkx
import pandas
from pandas.api.types import is_integer_dtype, is_numeric_dtype

TEXT = {"class", "fate", "winners", "can_survive", "name", "verdict", "method", "unit", "claim"}


def run(arguments):
    ran = subprocess.run([sys.argv[1], *arguments.split()], stdout=subprocess.PIPE, check=True)
    return ran.stdout


with tempfile.TemporaryDirectory() as folder:
    for puzzle in ["classic", "chameleons", "ring"]:
        run(f"report --max 12 --puzzle {puzzle} --out {folder}/{puzzle}")
        tables = {path.stem: pandas.read_csv(path) for path in Path(folder, puzzle).glob("*.csv")}
        assert len(tables) == 5
        for name, table in tables.items():
            for column in table.columns.drop("counterexample", errors="ignore"):
                assert is_numeric_dtype(table[column]) == (column not in TEXT), (name, column)
        assert tables["classes"].forests.sum() == len(tables["forests"])
        assert tables["steps"].forests.sum() == tables["forests"].steps.count()
    run(f"survey --rules 2 --max 10 --out {folder}/survey")
    survey = pandas.read_csv(f"{folder}/survey/survey.csv")
    assert is_integer_dtype(survey.forests) and is_numeric_dtype(survey.best_mean)

graph = networkx.read_graphml(io.BytesIO(run("graph 17 55 6 --format graphml")))
assert (len(graph), graph.number_of_edges()) == (4208, 11166)
assert sum(stable for _, stable in graph.nodes(data="stable")) == 12
assert sum(marked for _, _, marked in graph.edges(data="strategy")) == 55
assert max(lions for _, lions in graph.nodes(data="lions")) == 23

for arguments in ["graph 3 2 1", "graph --max 3 --puzzle chameleons --components"]:
    drawn = subprocess.run(["dot", "-Tsvg"], input=run(arguments), capture_output=True, check=True)
    assert b"(2,1," in drawn.stdout and not drawn.stderr

with tempfile.TemporaryDirectory() as folder:
    # By default pandas takes these names for missing values. The manual gives the options.
    puzzle = Path(folder, "missing.rules")
    puzzle.write_text("species NA null\nNA + null -> NA\nclass None: NA == 0\nclass nan: NA > 0")
    table = io.BytesIO(run(f"table --max 2 --puzzle {puzzle}"))
    table = pandas.read_csv(table, keep_default_na=False, na_values=[""])
    assert set(table["class"]) == {"None", "nan"} and set(table.winners.dropna()) == {"NA", "null"}
    assert is_integer_dtype(table.best)

    names = [f"a_species_with_a_long_name_{number}" for number in range(700)]
    rules = [f"{'r' * 20_000}{name}: {names[0]} -> {name}" for name in names[1:3]]
    puzzle.write_text("\n".join([f"species {' '.join(names)}", *rules]))
    dot = run(f"graph 1 {'0 ' * 699} --puzzle {puzzle}")
    drawn = subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, check=True)
    assert names[-1].encode() in drawn.stdout and not drawn.stderr

    puzzle.write_text('species "<b>&" c\nc -> "<b>&"')
    run(f"report --max 4 --svg --puzzle {puzzle} --out {folder}/report")
    assert "all <b>&" in "".join(
        ElementTree.parse(f"{folder}/report/winners.svg").getroot().itertext()
    )

answer = json.loads(run(f"solve {2**53 + 1} 0 0 --formula --json"), parse_int=float)
assert int(answer["best"]) == 2**53 + 1

print("pandas, networkx and Graphviz read what was written")
