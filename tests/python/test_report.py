"""A report as its readers meet it: in Chromium, offline, and in pandas.

NASRHAI names the program (default: target/debug/nasrhai), and CHROMIUM the browser.
"""

import os
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
PROGRAM = Path(os.environ.get("NASRHAI", ROOT / "target/debug/nasrhai")).resolve()
MARKUP = "<script>document.title='run'<"
SCRIPT = f"""
    param("=1+1", 1); param("<script>", "");
    let pop = evaluate(sample(5));
    generation(pop);
    record("{MARKUP}/script><img src=x>", pop.mean("depth"));
    loop {{ evaluate(mutate(pop.best())); }}
"""
SURROGATE = "--on nasbench101-surrogate"
COMMANDS = {
    "study": f"compare select_drop {SURROGATE} --trials 20"
    " --sweep select=random,greedy,tournament --sweep drop=greedy,tournament,random,oldest",
    "plane": f"compare select_drop {SURROGATE} --trials 5 --evals 150"
    " --sweep tournament=10,20,40,80 --sweep replace=1,2,5,10",
    "mixed": "compare random_search regularized_evolution --trials 5 --evals 60 --allow-test"
    " --sweep size=10,20,30 --sweep tournament=2,3,4",
    "single": "run select_drop --time 10d",
    "names": f"compare =1+1 <script>.rhai --trials 5 --evals 10 --sweep <script>=@a,{MARKUP}",
}
LAPTOP = {"width": 1280, "height": 720}
# A4 less the page's margins, in CSS pixels.
PAPER = {"width": 680, "height": 1009}

# What in the figures is too small to read, cut off at an edge, or on top of other text.
FLAWS = """() => [...document.querySelectorAll("svg")].flatMap(svg => {
    const frame = svg.getBoundingClientRect(), flaws = [];
    const zoom = frame.width / svg.viewBox.baseVal.width;
    const texts = [...svg.querySelectorAll("text")].map(it => [it, it.getBoundingClientRect()]);
    const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
    texts.forEach(([text, box], index) => {
        const flaw = kind => flaws.push(`${kind}: ${text.textContent}`);
        if (parseFloat(getComputedStyle(text).fontSize) * zoom < 9.9) flaw("small");
        if (box.left < frame.left || box.right > frame.right) flaw("cut off");
        if (box.top < frame.top || box.bottom > frame.bottom) flaw("cut off");
        if (texts.slice(0, index).some(([, other]) => overlap(box, other))) flaw("overlaps");
    });
    return flaws;
})"""
TOO_WIDE = """() => [document.documentElement, ...document.querySelectorAll("div")]
    .filter(it => it.scrollWidth > it.clientWidth).map(it => it.innerText)"""


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for name in ["=1+1", "<script>.rhai"]:
        (folder / name).write_text(SCRIPT)
    for name, line in COMMANDS.items():
        subprocess.run([PROGRAM, *line.split(), "--out", name], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("name", COMMANDS)
def test_the_page_is_legible_on_a_laptop_and_on_paper(reports, visit, name):
    page = visit(reports / name / "report.html")
    assert page.locator("figure svg").count() == len(list((reports / name).glob("figures/*"))) > 5
    for media, size in [("screen", LAPTOP), ("print", PAPER)]:
        page.emulate_media(media=media)
        page.set_viewport_size(size)
        assert page.evaluate(FLAWS) == [], media
        assert page.evaluate(TOO_WIDE) == [], media
    figures = page.locator("figure").all()
    assert max(figure.bounding_box()["height"] for figure in figures) < PAPER["height"]
    pages = len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))
    assert 2 <= pages <= len(figures) + 2


@pytest.mark.parametrize("name", ["study", "names"])
def test_each_figure_opens_alone(reports, visit, name):
    for path in (reports / name).glob("figures/*.svg"):
        page = visit(path)
        assert page.locator("parsererror").count() == 0, path
        assert "noise: repeat" in page.locator("svg").text_content(), path


def test_the_page_shows_the_numbers_that_pandas_works_out(reports, visit):
    page = visit(reports / "study/report.html")
    means = pd.read_csv(reports / "study/trials.csv").groupby("variant")["validation"].mean()
    rows = [row.locator("td").all_inner_texts() for row in page.locator("#results tbody tr").all()]
    expected = means.sort_values(ascending=False).items()
    shown = [(row[1], row[2].split()[0]) for row in rows]
    assert shown == [(variant, f"{100 * mean:.3f}") for variant, mean in expected]
    assert "predicted" in page.locator(".warning").inner_text()
    assert (reports / "study/report.html").stat().st_size < 5_000_000


def test_pandas_reads_every_table(reports):
    for path in reports.glob("*/*.csv"):
        table = pd.read_csv(path)
        assert table["used_test"].dtype == bool, path
        if path.with_suffix(".json").exists():
            assert pd.read_json(path.with_suffix(".json")).shape == table.shape, path
    assert pd.read_csv(reports / "study/generations.csv")["median_validation"].between(0, 1).all()


def test_names_stay_text(reports, visit):
    page = visit(reports / "names/report.html")
    assert page.locator("script, img").count() == 2, "only the player's data and code"
    assert f"=1+1 <script>={MARKUP}" in page.locator("#results").inner_text()
    assert f"{MARKUP}/script><img src=x>" in page.locator("#record-1 h2").inner_text()
    trials = pd.read_csv(reports / "names/trials.csv")
    assert set(trials["script"]) == {"'=1+1", "<script>.rhai"}
    assert set(trials["param_<script>"]) == {"'@a", MARKUP}
