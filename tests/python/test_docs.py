"""Runs the `nasrhai` commands in each page's `sh` blocks, in order and at a smaller size."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
# These need a download, a cluster or minutes of training, so only their flags are checked here.
ELSEWHERE = r"data (get|import)|--on nasbench101(?!-)|--ray|pong_|\$flags"


def commands(text):
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        for line in block.replace("\\\n", " ").splitlines():
            line = re.split(r"\s+# | \| ", line)[0].strip()
            if not re.match(r"nasrhai |source <\(nasrhai |study=", line):
                continue
            if not re.search(ELSEWHERE, line):
                line = re.sub(r"--trials \d+", "--trials 2", line)
                trains = "digits" in line or "resume" in line
                yield re.sub(r"--evals (\d)\d+", r"--evals \1", line) if trains else line
            elif line.startswith("nasrhai"):
                yield f"{line} --help"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_links_of_a_page_work(page, program, environment, tmp_path):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / (target or page.name)
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings]
            assert anchor in slugs, f"{target}#{anchor}"

    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "scripts/regularized_evolution.rhai", tmp_path / "policy.rhai")
    shutil.copy(ROOT / "scripts/async_evolution.rhai", tmp_path / "new.rhai")
    for script, name in re.findall(r"```\w+\n(// (\w+\.rhai).*?)```", text, re.DOTALL):
        (tmp_path / name).write_text(script)
    path = f"{program.parent}{os.pathsep}{environment['PATH']}"
    done = subprocess.run(
        ["bash", "-exc", "\n".join(commands(text))],
        cwd=tmp_path,
        env={**environment, "PATH": path, "NASRHAI_DATA": str(tmp_path / "cache")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]


def test_commands_are_found_and_shrunk():
    text = "```sh\npip x\nnasrhai run a \\\n --trials 50  # b\nnasrhai data get t\n```"
    assert list(commands(text)) == ["nasrhai run a   --trials 2", "nasrhai data get t --help"]
