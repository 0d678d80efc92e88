#!/usr/bin/env bash
# Builds, lints and tests the trainer in a Python environment, which is made if it is missing.
set -euo pipefail

if [[ $# -ne 1 ]]; then
    echo "usage: $0 VENV" >&2
    exit 2
fi
[[ -x $1/bin/python ]] || python3 -m venv "$1"
VIRTUAL_ENV=$(cd "$1" && pwd)
export VIRTUAL_ENV PATH="$VIRTUAL_ENV/bin:$PATH"
cd "$(dirname "$0")"

command -v uv >/dev/null || python -m pip install --quiet uv
uv pip install --quiet --requirements pyproject.toml --group test --group bench

# Without isolation, and with one profile throughout, torch is installed once and bound once.
uv pip install --no-build-isolation --reinstall-package nasrhai-trainer .

cargo fmt --check
cargo clippy --release --locked --all-targets -- --deny warnings
libraries=$(python -c 'import sysconfig as s; print(s.get_path("platlib") + "/torch/lib", s.get_config_var("LIBDIR"), sep=":")')
LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" cargo test --release --locked

ruff format --check
ruff check
mypy
pytest --quiet
