"""Times the report's player in Chromium, with 100 individuals over 1,000 generations.

It needs Playwright and a built nasrhai. Chromium runs without a GPU, so it draws in software.
"""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

SCRIPT = """
    let pop = evaluate(sample(100));
    let replace = param("replace", 100);
    let tournament = param("tournament", 2);
    loop {
        generation(pop);
        let parents = map(pop.random(replace), |x| pop.random(tournament).best());
        pop.add(evaluate(mutate(parents)));
        pop.drop(pop.oldest(replace));
    }"""
CASES = {
    "5 replaced": "run s.rhai --set replace=5 --evals 5095",
    "all replaced": "run s.rhai --evals 100000",
    "all replaced, side by side": "compare s.rhai --sweep tournament=1,2 --trials 1 --evals 100000",
}
# Moves the slider by `stride` steps in each frame, and gives the milliseconds between the frames.
FRAMES = """async stride => {
    const slider = document.querySelector("#player [type=range]"), times = [];
    for (let frame = 0; frame <= 1000; frame++) {
        times.push(await new Promise(requestAnimationFrame));
        slider.value = frame * stride % 1000;
        slider.dispatchEvent(new Event("input"));
    }
    return times.slice(1).map((time, at) => time - times[at]);
}"""


def measure(browser: Browser, report: Path) -> list[str]:
    """Returns the page's size, the time to open it, and its frames in play and in jumps."""
    page = browser.new_page(viewport={"width": 1920, "height": 1080}, offline=True)
    start = time.perf_counter()
    page.goto(report.as_uri())
    page.wait_for_selector("#player")
    row = [f"{report.stat().st_size / 1e6:.1f} MB", f"{time.perf_counter() - start:.1f} s"]
    page.get_by_role("button", name="Full screen").click()
    page.get_by_role("button", name="Leave").wait_for()
    for stride in [1, 617]:
        frames = page.evaluate(FRAMES, stride)
        slow = statistics.quantiles(frames, n=100)[-1]
        row.append(f"{statistics.mean(frames):.1f} ms, {slow:.1f} ms")
    page.close()
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nasrhai", type=Path, default=Path("target/release/nasrhai"))
    program = parser.parse_args().nasrhai.resolve()
    quiet = ["background-networking", "component-update", "gpu", "quic", "sync"]
    print("case | page | opens in | playing: mean, 99th percentile | jumping: the same")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        flags = [f"--disable-{flag}" for flag in quiet]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        Path(folder, "s.rhai").write_text(SCRIPT)
        for name, line in CASES.items():
            words = [*line.split(), "--on", "nasbench101-surrogate", "--out", name]
            subprocess.run([program, *words], cwd=folder, check=True, capture_output=True)
            print(" | ".join([name, *measure(browser, Path(folder, name, "report.html"))]))


if __name__ == "__main__":
    main()
