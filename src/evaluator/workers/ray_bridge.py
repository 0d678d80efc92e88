"""The Ray driver. It runs each evaluation as a task and passes on what the task's process does.

Standard input has a line of settings, then a line for each task to start or cancel. Standard
output has a line for each event. Retries, time limits and results are the host's business.
"""

import base64
import json
import os
import selectors
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

try:
    import ray
except ImportError:
    sys.exit(f"{sys.executable} has no Ray: run `pip install ray`, or set NASRHAI_PYTHON")

Event = str | dict[str, Any]

CHUNK = 8 << 20


def run(settings: dict[str, Any], text: str, env: dict[str, str]) -> Iterator[Event]:
    """Runs the command, and yields its output as it comes and then its exit status."""
    command, pipe = settings["command"], subprocess.PIPE
    with (
        tempfile.TemporaryFile() as stdin,
        subprocess.Popen(settings["guard"], stdin=pipe, process_group=0) as guard,
        selectors.DefaultSelector() as selector,
    ):
        stdin.write(text.encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                command, stdin=stdin, stdout=pipe, stderr=pipe, env=env, process_group=guard.pid
            )
        except OSError as error:
            yield {"cannot_start": f"{error.strerror}, on {socket.gethostname()}"}
            return
        yield "started"
        assert process.stdout and process.stderr and guard.stdin
        selector.register(process.stdout, selectors.EVENT_READ, "stdout")
        selector.register(process.stderr, selectors.EVENT_READ, "stderr")
        while selector.get_map():
            ended = process.poll() is not None
            if ended:
                guard.stdin.close()
            ready = selector.select(timeout=0.2)
            if ended and not ready:
                break
            for key, _ in ready:
                if data := os.read(key.fd, CHUNK):
                    yield {key.data: base64.b64encode(data).decode()}
                else:
                    selector.unregister(key.fileobj)
        yield {"exited": process.wait()}


def evaluate(settings: dict[str, Any], text: str) -> Iterator[Event]:
    """The task. The files that the command leaves come back before its exit status."""
    with tempfile.TemporaryDirectory() as output:
        env = {**os.environ, **settings["env"], "PYTHONUNBUFFERED": "1", "NASRHAI_OUTPUT": output}
        for event in run(settings, text, env):
            if isinstance(event, dict) and "exited" in event:
                for path in filter(Path.is_file, Path(output).rglob("*")):
                    with path.open("rb") as file:
                        for start in range(0, path.stat().st_size or 1, CHUNK):
                            name = str(path.relative_to(output))
                            yield {"file": name, "start": start, "data": file.read(CHUNK)}
            yield event


class Host:
    """Our end of the link. Ray prints too, so standard output is kept from it."""

    def __init__(self) -> None:
        self.out = os.fdopen(os.dup(1), "w")
        self.lock = threading.Lock()
        os.dup2(2, 1)

    def say(self, message: Event) -> None:
        with self.lock:
            print(json.dumps(message), file=self.out, flush=True)

    def follow(self, number: int, task: Iterator[Any], output: Path) -> None:
        try:
            for event in map(ray.get, task):
                if isinstance(event, dict) and "file" in event:
                    path = output / event["file"]
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open(
                        "ab" if event["start"] or path.name == "log.txt" else "wb"
                    ) as file:
                        file.write(event["data"])
                else:
                    self.say({"task": [number, event]})
        except Exception as error:
            why = f"{type(error).__name__}: {error}".splitlines()[0]
            self.say({"task": [number, {"lost": why}]})


def connect(settings: dict[str, Any], host: Host) -> None:
    address = settings["address"]
    if address != "auto":
        machine, _, port = address.rpartition(":")
        if "://" in address or not port.isdigit():
            sys.exit(
                "give `auto` or the head node's HOST:PORT, and run on one of the cluster's nodes"
            )
        try:  # Ray itself would go on trying for minutes.
            socket.create_connection((machine.strip("[]"), int(port)), timeout=10).close()
        except OSError as error:
            sys.exit(f"nothing answers there: {error}")
    runtime_env: dict[str, Any] = {}
    if folder := settings["folder"]:
        runs = [path.parent for path in Path(folder).glob("*/run.json")] + [Path(settings["run"])]
        inside = [f"/{run.relative_to(folder)}/" for run in runs if run.is_relative_to(folder)]
        runtime_env = {"working_dir": folder, "excludes": [".git/", ".venv/", "/runs/", *inside]}
    ray.init(address=address, runtime_env=runtime_env, log_to_driver=False)
    wanted = {"CPU": settings["cpus"], "GPU": settings["gpus"]}
    nodes = ray.nodes()  # type: ignore[no-untyped-call]
    offers = [node["Resources"] for node in nodes if node["Alive"]]
    if not any(
        all(offer.get(kind, 0) >= need for kind, need in wanted.items()) for offer in offers
    ):
        host.say({"warning": f"no Ray node has {wanted} yet, so evaluations wait for one"})


def main() -> None:
    host, settings = Host(), json.loads(input())
    connect(settings, host)
    options = {"num_cpus": settings["cpus"], "num_gpus": settings["gpus"], "max_retries": 0}
    remote = ray.remote(**options)(evaluate)
    host.say("ready")
    tasks: dict[int, Any] = {}
    for request in map(json.loads, sys.stdin):
        if "cancel" in request:
            ray.cancel(tasks.pop(request["cancel"]))
            continue
        task = remote.remote(settings, request["input"])
        tasks[request["id"]] = task
        arguments = (request["id"], task, Path(request["output"]))
        threading.Thread(target=host.follow, args=arguments, daemon=True).start()
    ray.shutdown()


if __name__ == "__main__":
    main()
