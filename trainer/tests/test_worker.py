"""The `nasrhai-pong` command, on the real emulator."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from nasrhai_trainer import _native

GENES = {
    **{"channels1": 8, "kernel1": 4, "stride1": 2, "activation1": "relu"},
    **{"channels2": 16, "kernel2": 4, "stride2": 2, "activation2": "gelu"},
    **{"channels3": 16, "kernel3": 3, "activation3": "celu", "units": 64, "frame": 42},
}
BRIEF = {"max_steps": 256, "envs": 2, "games": 1, "max_game_steps": 50, "threshold": 21}


def request(genes=None, seed=1, **settings):
    return json.dumps({"genes": GENES | (genes or {}), "seed": seed, "settings": BRIEF | settings})


@pytest.fixture
def ask(capfd, monkeypatch):
    """Serves a request in this process, which saves loading torch, and returns the last line."""
    monkeypatch.delenv("NASRHAI_OUTPUT", raising=False)
    torch.set_num_threads(1)

    def ask(text):
        status = _native.serve(text)
        answer = json.loads(capfd.readouterr().out.splitlines()[-1])
        assert (status != 0) == ("error" in answer)
        return answer

    return ask


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The output lines and the folder of a short training by the installed command."""
    folder = tmp_path_factory.mktemp("output")
    done = subprocess.run(
        [Path(sys.executable).with_name("nasrhai-pong")],
        input=request(max_steps=4096, games=2, max_game_steps=27_000),
        env=os.environ | {"NASRHAI_OUTPUT": str(folder), "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")], folder


def test_progress_comes_first_and_the_metrics_last(trained):
    (*reports, metrics), _ = trained
    assert reports[0] == {"progress": 128 / 4096, "status": "0k steps"}
    assert (metrics["steps"], metrics["reached"]) == (4096, 0)
    assert -21 <= metrics["score"] < -15 and 0 <= metrics["score_std"] < 4
    assert metrics["time"] > 0
    assert metrics["curve"][-1][0] == 4096
    assert all(-21 <= score < -15 for _, score in metrics["curve"])


def test_flops_follow_the_documented_formula(trained):
    first = 20 * 20 * 8 * 64
    forward = first + 9 * 9 * 16 * 128 + 7 * 7 * 16 * 144 + 784 * 64 + 64 * 4
    assert trained[0][-1]["flops"] == 2 * 4096 * (forward + 3 * (3 * forward - first))


def test_the_trained_weights_are_kept(trained):
    lines, folder = trained
    weights = load_file(folder / "weights.safetensors")
    assert weights.pop("mean_screen").shape == (42, 42, 4)
    assert sum(tensor.numel() for tensor in weights.values()) == lines[-1]["params"]
    # Biases start at zero, so learning reached every layer.
    assert all(tensor.any() for name, tensor in weights.items() if name.endswith("bias"))


def test_a_small_gif_is_kept(trained):
    path = trained[1] / "game.gif"
    with Image.open(path) as gif:
        assert gif.size == (160, 210) and gif.n_frames > 200
    assert path.stat().st_size < 300_000


def test_the_weights_follow_from_the_seed_and_the_settings(ask, tmp_path, monkeypatch):
    monkeypatch.setenv("NASRHAI_OUTPUT", str(tmp_path))

    def weights(seed, **settings):
        assert "error" not in ask(request(seed=seed, **settings))
        return (tmp_path / "weights.safetensors").read_bytes()

    first = weights(5)
    assert first == weights(5)
    assert first != weights(2**31 - 1)
    assert first != weights(5, anneal=True)


@pytest.mark.parametrize("limit", [{"max_time": 1e-6}, {"max_flops": 1}])
def test_a_limit_stops_training_after_one_update(ask, limit):
    metrics = ask(request(max_steps=1e9, **limit))
    assert (metrics["steps"], metrics["reached"]) == (128, 0)


def test_the_threshold_stops_training_once_ten_games_have_ended(ask):
    metrics = ask(request({"frame": 84}, max_steps=1e9, threshold=-5, actions=6, precision="fp32"))
    assert (metrics["steps"], metrics["reached"]) == (512, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "one JSON object"),
        (request(treshold=3), "`treshold`, expected one of `threshold`, `max_steps`"),
        (request(actions=4), "settings.actions must be 3 or 6, not 4"),
        (request(gamma=2), "settings.gamma must be from 0 to 1, not 2"),
        (request(max_time=0), "settings.max_time must be above 0"),
        (request(minibatch=100), "must divide envs x rollout"),
        (request(precision="fp16"), "settings.precision"),
        (request({"activation2": "tanh"}), "genes.activation2"),
        (request({"frame": 64}), "must be 84 or 42"),
        (request({"stride1": 0}), "genes.stride1"),
    ],
)
def test_a_mistake_in_the_request_is_fatal(ask, text, cause):
    answer = ask(text)
    assert answer["fatal"] is True and cause in answer["error"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (request({"kernel3": 10}), "kernel3 is 10, but its input is 9x9"),
        (request({"channels3": 60_000, "units": 60_000}), "GiB of memory"),
        (request(max_memory=0.001), "GiB of memory"),
        (request(learning_rate=1e30), "diverged"),
    ],
)
def test_a_net_that_cannot_be_trained_fails_alone(ask, text, cause):
    answer = ask(text)
    assert "fatal" not in answer and cause in answer["error"]
