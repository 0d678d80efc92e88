#!/usr/bin/env bash
# Lints and tests everything. It installs what it needs: Python packages into .venv and, as root on
# Debian, Chromium. Plain `cargo test` runs the quick part, and needs only Rust.
set -euo pipefail
cd "$(dirname "$0")"

if ! command -v "${CHROMIUM:-chromium}" >/dev/null; then
    if [[ $EUID -ne 0 ]] || ! command -v apt-get >/dev/null; then
        echo "The report's tests need Chromium: install it, or name it in CHROMIUM." >&2
        exit 1
    fi
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium fonts-liberation procps
fi
[[ -x .venv/bin/python ]] || python3 -m venv .venv
export VIRTUAL_ENV="$PWD/.venv" PATH="$PWD/.venv/bin:$PATH"
python -m pip install --quiet uv
uv pip install --quiet --requirements tests/python/requirements.txt

for crate in . benches/peer; do
    (cd $crate && cargo fmt --check && cargo clippy --locked --all-targets -- --deny warnings)
done
ruff format --check
ruff check
mypy

# The tests against other people's data are reported as ignored unless it lies beside the checkout.
if [[ -d ../shared/data ]]; then
    cargo test --locked -- --include-ignored
else
    cargo test --locked
fi
tests/install.sh
trainer/test.sh .venv
pytest --quiet data tests/python
