"""`nasrhai repl` on a terminal: completion, history and Ctrl-C."""

import fcntl
import os
import select
import subprocess
import termios
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CTRL_C, CTRL_D, UP = "\x03", "\x04", "\x1b[A"


class Terminal:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.unread = b""

    def expect(self, text: str) -> None:
        while text.encode() not in self.unread:
            assert select.select([self.descriptor], [], [], 60)[0], self.unread
            self.unread += os.read(self.descriptor, 4096)
        self.unread = self.unread.split(text.encode(), 1)[1]

    def press(self, keys: str, *answers: str) -> None:
        os.write(self.descriptor, keys.encode())
        for answer in answers:
            self.expect(answer)


@contextmanager
def repl(program: Path, home: Path, *flags: str) -> Iterator[Terminal]:
    ours, theirs = os.openpty()
    process = subprocess.Popen(
        [program, "repl", *flags],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=home,
        env={"HOME": str(home), "TERM": "xterm", "PATH": os.environ["PATH"]},
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    try:
        terminal = Terminal(ours)
        terminal.expect(">>> ")
        yield terminal
        terminal.press(CTRL_D)
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)


def test_tab_completes_and_the_history_outlives_a_session(program: Path, tmp_path: Path) -> None:
    with repl(program, tmp_path) as terminal:
        terminal.press("let winner = evalu\t(sample());\r", "\n", ">>> ")
        terminal.press("winn\t.epo\t * 2\r", "400", ">>> ")
        terminal.press("(6 *\r", "... ")
        terminal.press("7)\r", "42", ">>> ")
    with repl(program, tmp_path) as terminal:
        terminal.press(UP + "\r", "42", ">>> ")


def test_ctrl_c_ends_an_entry_and_not_the_session(program: Path, tmp_path: Path) -> None:
    with repl(program, tmp_path, "--max-steps", str(10**15)) as terminal:
        terminal.press("let n = 6; print(n * 111); loop { try { loop { } } catch { } }\r", "666")
        terminal.press(CTRL_C, "Interrupted", ">>> ")
        terminal.press("if true {\r", "... ")
        terminal.press(CTRL_C, ">>> ")
        terminal.press("n * 7\r", "42", ">>> ")


def test_ctrl_c_ends_the_wait_for_a_training(program: Path, tmp_path: Path) -> None:
    problem = "command = ['sleep', '600']\nmaximize = 'accuracy'\n[genes]\ndepth = [1, 2]\n"
    (tmp_path / "problem.toml").write_text(problem)
    with repl(program, tmp_path, "--on", "problem.toml") as terminal:
        terminal.press("submit(sample()); print(6 * 111); receive()\r", "666")
        terminal.press(CTRL_C, "Interrupted", ">>> ")
        terminal.press("pending() * 42000\r", "\n42000", ">>> ")
