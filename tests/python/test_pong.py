"""The host and the real trainer together, for a few steps on the real emulator."""

import json
import subprocess

import pytest

SCRIPT = """
    let net = sample(200).top(1, "-multiply_adds")[0];
    record("params", net.params);
    evaluate(net);
"""
BRIEFLY = "--train max_steps=512 --train games=1 --train max_game_steps=50"


@pytest.mark.parametrize("space", ["pong", "pong/thesis"])
def test_a_net_of_each_space_trains_and_has_the_size_that_the_host_says(
    space, program, environment, tmp_path
):
    (tmp_path / "s.rhai").write_text(SCRIPT)
    line = f"run s.rhai --on {space} --cpus 1 --json {BRIEFLY}"
    output = subprocess.check_output([program, *line.split()], cwd=tmp_path, env=environment)
    trial = json.loads(output)["trials"][0]
    metrics = trial["best"]["metrics"]
    assert (metrics["params"], metrics["steps"]) == (trial["records"]["params"], 512)
    files = {path.name for path in tmp_path.glob("runs/s-1/training/*/*/000000/*")}
    assert files == {"log.txt", "weights.safetensors", "game.gif"}
