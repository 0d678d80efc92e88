"""Tests the surrogate's build on made-up cells and measurements."""

import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open

import build_surrogate
from surrogate import model, network, noise
from surrogate.features import OPS, Graphs, vertex_features
from surrogate.report import is_held_out
from table_file import decode

CELLS = 400
SPREAD = 0.01
OVERHEAD = 50


@pytest.fixture(autouse=True)
def one_network(monkeypatch):
    monkeypatch.setattr(model, "MEMBERS", 1)


@pytest.fixture
def cells(tmp_path):
    """Chains with random ops and shortcuts. `truth` is the accuracy without noise."""
    rng = np.random.default_rng(0)
    rows = []
    for index, cell_id in enumerate(rng.permutation(CELLS) * 7):
        size = rng.integers(2, 8)
        matrix = np.eye(size, k=1, dtype=int) | np.triu(rng.random((size, size)) < 0.2, 1)
        inner = rng.choice(OPS[1:4], size - 2).tolist()
        wide = inner.count("conv3x3-bn-relu")
        rows.append(
            {
                "id": cell_id,
                "hash": hashlib.md5(str(index).encode()).hexdigest(),
                "adjacency": "".join(map(str, matrix.flat)),
                "ops": ",".join(["input", *inner, "output"]),
                "params": 1_000_000 * (1 + wide),
                "truth": 0.8 + 0.03 * wide - 0.02 * inner.count("maxpool3x3"),
            }
        )
    cells = pd.DataFrame(rows)
    cells.drop(columns="truth").to_csv(tmp_path / "cells.csv", index=False)
    return cells


def make_runs(cells, budgets):
    rng = np.random.default_rng(1)
    grid = pd.MultiIndex.from_product([budgets, range(3)], names=["epochs", "repeat"])
    runs = cells.merge(grid.to_frame(index=False), how="cross")
    mean = runs["truth"] * (runs["epochs"] / 108) ** 0.2
    return runs.drop(columns=["id", "truth"]).assign(
        train=1.0,
        validation=rng.normal(mean, SPREAD),
        test=rng.normal(mean - 0.005, SPREAD),
        time=runs["params"] / 1e6 * (10 * runs["epochs"] + OVERHEAD),
        **{f"halfway_{name}": np.nan for name in ("train", "validation", "test", "time")},
    )


def build(folder, **inputs):
    """Runs the script; returns the header, and the columns by (epochs, name) in order of id."""
    out = folder / "out.table"
    arguments = ["--cells", str(folder / "cells.csv"), "--out", str(out)]
    for name, frame in inputs.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
        arguments += [f"--{name}", str(folder / f"{name}.csv")]
    build_surrogate.main(arguments)
    with safe_open(out, "np") as file:
        header = json.loads(file.metadata()["nasrhai"])
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    columns = {}
    for level in header["levels"]:
        for name, column in level["metrics"].items():
            columns[level["epochs"], name] = decode(tensors, column)
        spread = level["metrics"]["validation"]["spread"]
        columns[level["epochs"], "spread"] = decode(tensors, spread)
    return header, pd.DataFrame(columns, index=tensors["ids"])


@pytest.mark.parametrize("budgets", [[108], [4, 12, 36, 108]])
def test_an_export_alone_gives_a_table_of_its_budgets(tmp_path, cells, budgets):
    header, table = build(tmp_path, runs=make_runs(cells, budgets))
    assert header["source"] == "predicted"
    assert [level["epochs"] for level in header["levels"]] == budgets
    assert table.index.tolist() == sorted(cells["id"])
    cells = cells.set_index("id")
    assert (table[108, "test"] - (cells["truth"] - 0.005)).abs().median() < 0.004
    for epochs in budgets:
        truth = cells["truth"] * (epochs / 108) ** 0.2
        time = cells["params"] / 1e6 * (10 * epochs + OVERHEAD)
        assert (table[epochs, "validation"] - truth).abs().median() < 0.004
        assert (table[epochs, "time"] / time).median() == pytest.approx(1, abs=0.03)
        assert table[epochs, "spread"].median() == pytest.approx(SPREAD, rel=0.2)


def test_summaries_lose_their_best_of_three_bias(tmp_path, cells):
    runs = make_runs(cells, [4, 108])
    full = runs[runs["epochs"] == 108]
    summaries = full.groupby("hash").agg(
        test_mean=("test", "mean"),
        time=("time", "mean"),
        validation_best_of_3=("validation", "max"),
    )
    summaries["validation_4"] = runs[runs["epochs"] == 4].groupby("hash")["validation"].first()
    summaries[["validation_12", "validation_36"]] = np.nan
    _, table = build(tmp_path, runs=full[: 3 * CELLS // 2], summaries=summaries.reset_index())

    bias = (summaries["validation_best_of_3"] - cells.set_index("hash")["truth"]).mean()
    remaining = (table[108, "validation"] - cells.set_index("id")["truth"]).mean()
    assert bias > 0.007
    assert abs(remaining) < 0.002
    assert table[4, "spread"].median() == pytest.approx(SPREAD, rel=0.3)
    assert np.allclose(table[4, "time"], table[108, "time"] * 4 / 108)


def test_the_correction_recovers_the_mean_of_normal_runs():
    runs = np.random.default_rng(0).normal(0.9, SPREAD, (100_000, 3))
    spread = np.median(noise.spread_estimates(runs.std(axis=1, ddof=1), 2))
    assert spread == pytest.approx(SPREAD, rel=0.01)
    assert noise.mean_from_best_of_3(runs.max(axis=1), spread).mean() == pytest.approx(
        0.9, abs=1e-4
    )


def test_unstable_cells_do_not_outrun_the_best_ones():
    limited = noise.limit_spread(np.array([0.2, 0.004, 0.002]), np.array([0.8, 0.9, 0.95]), 0.95)
    assert limited == pytest.approx([0.05, 0.004, 0.002])


def test_the_bytes_repeat_whatever_the_order_of_the_cells(tmp_path, cells, monkeypatch):
    monkeypatch.setattr(network, "MAX_STEPS", 10)
    runs = make_runs(cells, [4, 108])
    build(tmp_path, runs=runs)
    first = (tmp_path / "out.table").read_bytes()
    cells[::-1].to_csv(tmp_path / "cells.csv", index=False)
    build(tmp_path, runs=runs)
    assert (tmp_path / "out.table").read_bytes() == first


def test_held_out_measurements_do_not_reach_the_table_that_is_scored(tmp_path, cells, monkeypatch):
    monkeypatch.setattr(network, "MAX_STEPS", 10)
    scored = []
    monkeypatch.setattr(
        build_surrogate, "held_out_report", lambda _, table, __: scored.append(table)
    )
    runs = make_runs(cells, [4, 108])
    build(tmp_path, runs=runs)
    runs.loc[is_held_out(runs.set_index("hash")), ["validation", "test", "time"]] *= 0.5
    build(tmp_path, runs=runs)
    pd.testing.assert_frame_equal(*scored, check_exact=True)


def test_bad_inputs_are_explained(tmp_path, cells):
    runs = make_runs(cells, [108])
    for bad, message in [
        (runs.drop(columns="test"), "cannot read .*test"),
        (runs.assign(hash="f" * 32), "not listed"),
        (runs[runs["repeat"] == 0], "repeated runs"),
        (runs.assign(epochs=36), "repeated runs"),
        (runs.assign(validation=runs["validation"] * 100), "fraction"),
        (runs.assign(time=0), "positive"),
    ]:
        with pytest.raises(SystemExit, match=message):
            build(tmp_path, runs=bad)


def test_vertex_numbering_does_not_change_the_output():
    # Both are input -> 3x3 -> 1x1 -> output beside input -> pool -> output.
    graphs = Graphs.parse(
        ["0101000100000010000100000", "0110000001000100000100000"],
        [",".join(OPS[op] for op in order) for order in ([0, 1, 2, 3, 4], [0, 3, 1, 2, 4])],
        [1_000_000] * 2,
    )
    features = vertex_features(graphs)
    net = network.Network(features.shape[2], 4, np.random.default_rng(0))
    assert np.allclose(*net.forward(graphs, features), atol=1e-5)


def test_the_backward_pass_matches_finite_differences(cells):
    graphs = Graphs.parse(*(cells[name].tolist() for name in ("adjacency", "ops", "params")))[:8]
    features = vertex_features(graphs).astype(np.float64)
    rng = np.random.default_rng(0)
    net = network.Network(features.shape[2], 4, rng)
    for layer in net.layers:
        layer.weights = layer.weights.astype(np.float64)
    before = net.forward(graphs, features).sum()
    net.backward(np.ones((len(graphs), 4)))
    for layer in net.layers:
        nudge = rng.normal(0, 1e-8, layer.weights.shape)
        layer.weights += nudge
        change = net.forward(graphs, features).sum() - before
        layer.weights -= nudge
        assert change == pytest.approx((layer.gradient * nudge).sum(), rel=1e-3)
