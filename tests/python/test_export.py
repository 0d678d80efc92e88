"""Exported modules in PyTorch. Most are built on the meta device, which keeps only shapes."""

import json
import subprocess
import sys

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from torch.nn import functional

SURROGATE = "nasbench101-surrogate"
# No inner vertex; four branches; three, twice, which do not divide the channels evenly; and a
# vertex with four sources.
ODD_101 = [
    "/0-1",
    "conv3x3,conv1x1,conv3x3,maxpool3x3,conv1x1/0-1,1-2,1-3,1-4,1-6,2-6,3-6,4-6",
    "conv3x3,conv1x1,maxpool3x3/0-1,0-4,1-2,1-3,2-3,1-4,2-4,3-4",
    "conv1x1,conv3x3,maxpool3x3,conv3x3,conv3x3/0-1,1-2,2-3,3-4,4-5,1-6,2-6,5-6,2-5",
    "conv1x1,conv3x3,maxpool3x3,conv3x3/0-1,0-4,1-2,1-4,2-3,2-4,3-4,4-5",
]
# Nothing at all; convolutions whose results nothing reads; and a node that nothing feeds.
ODD_201 = [
    "|none~0|+|none~0|none~1|+|none~0|none~1|none~2|",
    "|nor_conv_3x3~0|+|avg_pool_3x3~0|nor_conv_1x1~1|+|skip_connect~0|none~1|none~2|",
    "|none~0|+|none~0|nor_conv_3x3~1|+|avg_pool_3x3~0|skip_connect~1|nor_conv_1x1~2|",
]


@pytest.fixture
def nasrhai(program, environment, tmp_path):
    """Runs a command in the test's folder, and gives what it printed."""
    variables = {**environment, "NASRHAI_DATA": str(tmp_path / "cache")}
    return lambda *words: subprocess.check_output(
        [program, *words], cwd=tmp_path, env=variables, text=True
    )


@pytest.fixture
def export(nasrhai):
    """Gives the names that a cell's module defines."""

    def names(*words):
        defined = {"__name__": "exported"}
        exec(nasrhai("export", *words), defined)
        return defined

    return names


@pytest.fixture
def sample(nasrhai, tmp_path):
    """Gives random cells of a benchmark, each with the parameter count that a script sees."""

    def cells(benchmark, count, source="sample"):
        loop = f"for x in {source}({count}) {{ print(`@${{x.params}} ${{x.cell}}`); }}"
        (tmp_path / "cells.rhai").write_text("fn paid(n) { evaluate(sample(n)) } " + loop)
        lines = nasrhai("run", "cells.rhai", "--on", benchmark).splitlines()
        pairs = [line[1:].split(" ", 1) for line in lines if line.startswith("@")]
        assert len(pairs) == count
        return [(cell, int(params)) for params, cell in pairs]

    return cells


def size(network):
    return sum(parameter.numel() for parameter in network.parameters())


def check_on_meta(names, params, side, classes):
    with torch.device("meta"), torch.no_grad():
        network = names["Network"]().eval()
        assert network(torch.empty(2, 3, side, side)).shape == (2, classes)
    assert size(network) == params


def test_nasbench101_networks_have_the_size_that_the_host_says(sample, export):
    for cell, params in sample(SURROGATE, 200):
        check_on_meta(export(cell), params, 32, 10)


def test_nasbench101_networks_have_the_size_in_the_official_table(root, export):
    path = root.parent / "shared/data/nasbench101/cells.csv.gz"
    if not path.exists():
        pytest.skip("the official parameter counts do not lie beside the checkout")
    for row in pd.read_csv(path, dtype=str).sample(200, random_state=0).itertuples():
        ops = row.ops.split(",")
        edges = [divmod(at, len(ops)) for at, digit in enumerate(row.adjacency) if digit == "1"]
        cell = ",".join(ops[1:-1]) + "/" + ",".join(f"{a}-{b}" for a, b in edges)
        with torch.device("meta"):
            assert size(export(cell)["Network"]()) == int(row.params), cell


@pytest.mark.parametrize(
    ("data", "count", "side", "classes"),
    [("cifar10", 160, 32, 10), ("cifar100", 20, 32, 100), ("imagenet16", 20, 16, 120)],
)
def test_nasbench201_networks_have_the_size_in_the_table(
    sample, export, data, count, side, classes
):
    benchmark = f"nasbench201/{data}"
    for cell, params in sample(benchmark, count, "paid"):
        check_on_meta(export(cell, "--on", benchmark), params, side, classes)


@pytest.mark.parametrize(("space", "actions"), [("pong", 3), ("pong/thesis", 6)])
def test_pong_networks_have_the_size_that_the_host_says(sample, export, space, actions):
    for cell, params in sample(space, 100):
        names = export(cell)
        with torch.device("meta"):
            network = names["Network"]()
            logits, values = network(torch.empty(2, *names["SCREENS"], dtype=torch.uint8))
        assert (size(network), logits.shape, values.shape) == (params, (2, actions), (2,))


@pytest.mark.parametrize("cell", ODD_101 + ODD_201)
def test_a_real_pass_gives_numbers_and_reaches_the_weights(nasrhai, export, cell):
    torch.manual_seed(0)
    network = export(cell)["Network"]()
    logits = network(torch.randn(2, 3, 8, 8))
    functional.cross_entropy(logits, torch.tensor([0, 1])).backward()
    shown = json.loads(nasrhai("show", cell, "--json"))
    assert logits.isfinite().all()
    assert size(network) == {**shown["facts"], **shown["metrics"]}["params"]
    if cell in ODD_101:
        assert all(parameter.grad.abs().sum() > 0 for parameter in network.parameters())


def test_a_nasbench101_cell_is_wired_as_its_text_says(export):
    names = export("maxpool3x3,maxpool3x3,maxpool3x3/0-1,1-2,1-3,2-3,1-4,2-4,3-4")
    cell, x = names["Cell"](128, names["WIDTHS"][0]).eval(), torch.randn(1, 128, 9, 9)

    def pool(x):
        return functional.max_pool2d(x, 3, 1, 1)

    first = pool(cell.project1(x))
    second = pool(first)
    third = pool((first + second)[:, :42])
    assert [part.shape[1] for part in (first, second, third)] == [43, 43, 42]
    assert torch.equal(cell(x), torch.cat([first, second, third], 1))


def test_a_nasbench201_cell_is_wired_as_its_text_says(export):
    text = "|avg_pool_3x3~0|+|skip_connect~0|skip_connect~1|+|none~0|skip_connect~1|avg_pool_3x3~2|"
    x = torch.randn(1, 4, 5, 5)

    def pool(x):
        return functional.avg_pool2d(x, 3, 1, 1, count_include_pad=False)

    assert torch.equal(export(text)["Cell"](4)(x), pool(x) + pool(x + pool(x)))


def test_a_pong_network_takes_the_weights_that_the_trainer_saved(nasrhai, export, tmp_path):
    (tmp_path / "s.rhai").write_text('evaluate(sample(200).top(1, "-multiply_adds")[0]);')
    briefly = "--train max_steps=512 --train games=1 --train max_game_steps=50"
    nasrhai(*f"run s.rhai --on pong --cpus 1 --out run {briefly}".split())
    shown, names = json.loads(nasrhai("show", "run", "--json")), export("run")
    weights = load_file(tmp_path / shown["answer_of"]["files"] / "weights.safetensors")
    network = names["Network"].trained(weights)
    assert size(network) == shown["metrics"]["params"]

    # The same pass on the weights as they are stored, with channels last.
    screens = torch.randint(256, (2, *weights["mean_screen"].shape), dtype=torch.uint8)
    x = (screens - weights["mean_screen"]) / 32
    for layer in "123":
        kernel, stride = shown["genes"][f"kernel{layer}"], shown["genes"][f"stride{layer}"]
        patches = x.unfold(1, kernel, stride).unfold(2, kernel, stride)
        x = torch.einsum("nyxcij,oijc->nyxo", patches, weights[f"conv{layer}.weight"])
        x = getattr(functional, shown["genes"][f"activation{layer}"])(
            x + weights[f"conv{layer}.bias"]
        )
    hidden = (x.flatten(1) @ weights["dense.weight"].T + weights["dense.bias"]).relu()
    values = hidden @ weights["value.weight"][0] + weights["value.bias"]
    torch.testing.assert_close(network(screens.movedim(-1, 1))[1], values, atol=1e-3, rtol=1e-3)


def test_the_files_pass_a_linter_and_run_alone(nasrhai, sample, tmp_path):
    drawn = [sample(SURROGATE, 20), sample("nasbench201", 10, "paid"), sample("pong", 2)]
    cells = ODD_101 + ODD_201 + [cell for each in drawn for cell, _ in each]
    for number, cell in enumerate(cells):
        nasrhai("export", cell, "--out", f"net{number}.py")
    for command in ["format --diff", "check --select ANN,B,E,F,I,UP,W"]:
        ruff = [sys.executable, "-m", "ruff", *command.split(), "--isolated", "--no-cache"]
        subprocess.run(ruff, cwd=tmp_path, check=True)
    printed = subprocess.check_output([sys.executable, "-I", "net5.py"], cwd=tmp_path, text=True)
    assert printed == "73,306 parameters; logits of shape (1, 10)\n"
