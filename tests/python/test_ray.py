"""`--ray`, on a real cluster of two nodes on loopback.

Where the system allows, all of it runs in a network namespace of its own, because Ray otherwise
looks for a cloud's metadata service.
"""

import contextlib
import json
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

ADDRESS = "127.0.0.1:26379"
LOOPBACK_UP = """
import fcntl, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
print("up", flush=True)
sys.stdin.read()
"""
PROBLEM = """
command = ["python3", "train.py"]
maximize = "accuracy"
genes.x = { min = 0.0, max = 1.0 }
genes.text = ["$(x); é"]
"""
TRAIN = """
import json, os, pathlib, sys, time
request = json.load(sys.stdin)
genes, settings = request["genes"], request.get("settings", {})
node = os.environ.get("NODE", "local")
if "marks" in settings:
    pathlib.Path(settings["marks"], f"{node}-{os.getpid()}").touch()
print(json.dumps({"progress": 0.5}))
time.sleep(settings.get("sleep", 0) if genes["x"] >= settings.get("above", 0) else 0)
if genes["x"] < 0.05:
    sys.exit("too small")
seen = {name: os.environ.get(name) for name in ("CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS")}
seen.update(node=node, folder=os.getcwd(), text=genes["text"], files=sorted(os.listdir()))
output = pathlib.Path(os.environ["NASRHAI_OUTPUT"])
(output / "seen.json").write_text(json.dumps(seen))
(output / "weights").mkdir(exist_ok=True)
(output / "weights/all").write_bytes(bytes(range(256)) * settings.get("blocks", 0))
scale = float(pathlib.Path("scale.txt").read_text())
print(json.dumps({"accuracy": scale * genes["x"], "time": 1}))
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Cluster:
    def __init__(self, prefix, environment, folder):
        self.prefix, self.folder, self.nodes = prefix, folder, {}
        self.environment = {
            **environment,
            "RAY_USAGE_STATS_ENABLED": "0",
            # Lets a second node join on any system.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_TMPDIR": folder,
        }

    def start(self, *command, cwd=None, **options):
        options.setdefault("env", self.environment)
        # Entering a namespace keeps the folder.
        return subprocess.Popen([*self.prefix, *command], cwd=cwd, text=True, **options)

    def add(self, name, flags):
        log = Path(self.folder, f"{name}.log")
        flags += " --block --node-ip-address 127.0.0.1 --disable-usage-stats"
        flags += " --object-store-memory 100000000"
        with log.open("w") as file:
            environment = {**self.environment, "NODE": name, "PYTHONUNBUFFERED": "1"}
            node = self.start(
                "ray", "start", *flags.split(), stdout=file, stderr=file, env=environment
            )
        self.nodes[name] = node
        wait_until(lambda: node.poll() is not None or "runtime started" in log.read_text())
        assert node.poll() is None, log.read_text()

    def kill(self, name):
        node = self.nodes.pop(name)
        with contextlib.suppress(psutil.NoSuchProcess):
            for process in [psutil.Process(node.pid), *psutil.Process(node.pid).children(True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        node.wait()


@contextlib.contextmanager
def namespace():
    """The words that run a command in a new network namespace, or none if there can be none."""
    command = ["unshare", "--map-root-user", "--net", sys.executable, "-c", LOOPBACK_UP]
    try:
        holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except FileNotFoundError:
        yield []
        return
    with holder:
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]
        yield enter if holder.stdout.readline() else []


@pytest.fixture(scope="module")
def cluster(environment):
    # Ray's sockets need a short path.
    with namespace() as prefix, tempfile.TemporaryDirectory(dir="/tmp") as folder:
        cluster = Cluster(prefix, environment, folder)
        try:
            port = ADDRESS.split(":")[1]
            cluster.add("head", f"--head --port {port} --num-cpus 1 --include-dashboard false")
            cluster.add("worker", f"--address {ADDRESS} --num-cpus 2 --num-gpus 1")
            yield cluster
        finally:
            for name in list(cluster.nodes):
                cluster.kill(name)


@pytest.fixture
def nasrhai(cluster, program, tmp_path):
    for name, text in [("problem.toml", PROBLEM), ("train.py", TRAIN), ("scale.txt", "0.5")]:
        (tmp_path / name).write_text(text)
    (tmp_path / "marks").mkdir()

    def start(line):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return cluster.start(program, *line.split(), "--json", cwd=tmp_path, **pipes)

    return start


def trial(run):
    output, errors = run.communicate(timeout=240)
    assert run.returncode == 0, errors
    found = json.loads(output)["trials"][0]
    return {**found, "best": {**found["best"], "files": None}}, errors


def results(folder):
    path = folder / "training/run-0/seed-0/journal.jsonl"
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    entries = [json.loads(line) for line in lines if line.endswith("\n")]
    return [entry["result"] for entry in entries if "result" in entry]


def marks(folder, node=""):
    return [int(path.name.split("-")[1]) for path in (folder / "marks").glob(f"{node}*")]


SEARCH = "run regularized_evolution --on problem.toml --set size=12"
RAY = f"--ray {ADDRESS} --workers 3"


def test_the_folder_goes_out_and_files_come_back_from_half_a_gpu(nasrhai, tmp_path):
    line = f"{SEARCH} --evals 2 --out out {RAY} --gpus 0.5 --train blocks=40000"
    assert trial(nasrhai(line))[0]["evals"] == 2
    files = tmp_path / "out/training/run-0/seed-0/000000"
    seen = json.loads((files / "seen.json").read_text())
    assert seen["folder"] != str(tmp_path)
    assert "out" not in seen["files"]
    assert (seen["node"], seen["text"]) == ("worker", "$(x); é")
    assert (seen["CUDA_VISIBLE_DEVICES"], seen["OMP_NUM_THREADS"]) == ("0", "1")
    assert (files / "weights/all").read_bytes() == bytes(range(256)) * 40000
    assert "progress" in (files / "log.txt").read_text()


def test_a_hanging_task_is_ended_at_the_time_limit(nasrhai, tmp_path):
    (tmp_path / "s.rhai").write_text("for x in [0.2, 0.9] { submit(sample().with_gene(0, x)); }")
    line = f"run s.rhai --on problem.toml {RAY} --timeout 5 --train marks={tmp_path}/marks"
    found, errors = trial(nasrhai(f"{line} --train sleep=600 --train above=0.3"))
    assert (found["evals"], found["failed"]) == (2, 1)
    assert "time limit" in errors
    wait_until(lambda: all(map(is_gone, marks(tmp_path))))


def test_no_task_outlives_a_killed_run_which_can_go_on_without_ray(nasrhai, tmp_path):
    line = f"{SEARCH} --evals 3 --out out {RAY} --train marks={tmp_path}/marks"
    run = nasrhai(f"{line} --train sleep=600 --train above=0.3")
    wait_until(lambda: len(marks(tmp_path)) == 3)
    run.kill()
    run.communicate()
    wait_until(lambda: all(map(is_gone, marks(tmp_path))))
    (tmp_path / "train.py").write_text("print('{\"accuracy\": 1}')")
    assert trial(nasrhai("resume out --local"))[0]["evals"] == 3


def test_what_can_never_work_is_reported(nasrhai, tmp_path):
    def errors(line):
        run = nasrhai(line)
        said = run.communicate(timeout=120)[1]
        assert run.returncode == 1
        return said

    assert "nothing answers there" in errors(f"{SEARCH} --ray 127.0.0.1:9 --workers 1")
    assert "HOST:PORT" in errors(f"{SEARCH} --ray local --workers 1")
    (tmp_path / "problem.toml").write_text(PROBLEM.replace("python3", "no-such-program"))
    assert "cannot start `no-such-program`" in errors(f"{SEARCH} {RAY}")


def test_a_node_killed_in_mid_search_costs_no_result(nasrhai, cluster, tmp_path):
    expected, _ = trial(nasrhai(f"{SEARCH} --evals 16 --out calm"))
    run = nasrhai(
        f"{SEARCH} --evals 16 --out out {RAY} --train sleep=1 --train marks={tmp_path}/marks"
    )
    wait_until(
        lambda: len(results(tmp_path / "out")) >= 2 and not all(map(is_gone, marks(tmp_path, "w")))
    )
    cluster.kill("worker")
    found, errors = trial(run)
    assert "lost its worker" in errors
    for each in (found, expected):
        del each["cost"]  # A failure's time is that of the clock.
    assert found == expected
    assert sorted(result["ticket"] for result in results(tmp_path / "out")) == list(range(16))
