#!/usr/bin/env bash
# Installs nasrhai from its package, and runs it outside the checkout with an empty home folder.
# With --git it installs the last commit by `cargo install --git` instead.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [[ ${1:-} == --git ]]; then
    from=(--git "file://$checkout" --rev "$(git rev-parse HEAD)" nasrhai)
else
    cargo package --quiet --locked --no-verify --allow-dirty --target-dir "$scratch"
    package=("$scratch"/package/*.crate)
    if (($(wc -c <"${package[0]}") > 10000000)); then
        echo "The package is larger than the 10 MB that crates.io takes." >&2
        exit 1
    fi
    tar -xzf "${package[0]}" -C "$scratch"
    from=(--path "$scratch"/nasrhai-*)
fi
# A debug build among the dependencies that the tests have built. It leaves the tests' program alone.
cargo install --quiet --locked --debug --config profile.dev.package.nasrhai.opt-level=0 \
    --config profile.dev.incremental=false --root "$scratch/root" --target-dir "$scratch/target" \
    --config "build.build-dir='${CARGO_TARGET_DIR:-$checkout/target}'" "${from[@]}"

rm -rf "$scratch"/nasrhai-*
mkdir "$scratch/home"
cd "$scratch/home"
nasrhai() { env -i HOME="$PWD" "$scratch/root/bin/nasrhai" "$@"; }
nasrhai run regularized_evolution | grep regret
nasrhai compare regularized_evolution random_search --evals 100 --trials 5 --out ../ab >/dev/null
[[ -s ../ab/report.html && -z $(ls -A) ]]
