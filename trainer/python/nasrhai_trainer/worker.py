"""The `nasrhai-pong` command."""

import os
import signal
import sys

from nasrhai_trainer import _native

USAGE = """\
usage: nasrhai-pong < request.json

Trains one Pong agent and prints its metrics as JSON. `nasrhai run --on pong` calls it for you.
The request is {"genes": {...}, "seed": 7, "settings": {...}}: see docs/pong.md."""


def main() -> None:
    """Answer the request on standard input."""
    if sys.argv[1:] in (["-h"], ["--help"]):
        print(USAGE)
        return
    if sys.argv[1:] or sys.stdin.isatty():
        sys.exit(USAGE)
    # As an exception, an interrupt would be reported as a net that failed to train.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    status = _native.serve(sys.stdin.buffer.read().decode(errors="replace"))
    # The answer is flushed and the files are closed. Unloading torch would only take time.
    os._exit(status)
