"""Reads the program's files with the tools that users have: pandas, networkx and Graphviz."""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx
import pandas
from pandas.api.types import is_integer_dtype, is_numeric_dtype

TEXT = {"class", "fate", "winners", "can_survive", "name", "verdict", "unit", "claim"}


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

print("pandas, networkx and Graphviz read what was written")
