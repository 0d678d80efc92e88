"""The shipped example problem, really trained."""

import json
import subprocess

import pandas as pd


def test_the_example_trains_networks_that_read_digits(root, program, environment, tmp_path):
    problem = root / "examples/digits/problem.toml"
    line = "run async_evolution --evals 6 --workers 2 --out out --json --on"
    output = subprocess.check_output(
        [program, *line.split(), problem], cwd=tmp_path, env=environment
    )
    trial = json.loads(output)["trials"][0]
    assert (trial["evals"], trial["failed"]) == (6, 0)
    assert trial["best"]["validation"] > 0.9
    assert trial["best"]["test"] > 0.85
    rows = pd.read_csv(tmp_path / "out/evaluations.csv")
    width, depth = rows.gene_width, rows.gene_depth
    expected = 65 * width + (depth - 1) * (width + 1) * width + (width + 1) * 10
    assert (rows.metric_params == expected).all()
    assert "Learning curves" in (tmp_path / "out/report.html").read_text()
