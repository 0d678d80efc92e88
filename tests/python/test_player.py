"""The report's player in Chromium, offline. `visit` fails on any request, error or complaint."""

import json
import subprocess

import pandas as pd
import pytest
from playwright.sync_api import expect

MARKUP = "</script><img src=x onerror=alert(1)>"
FILES = {
    "plus.rhai": """
        let pop = evaluate(sample(8));
        loop {
            generation(pop);
            pop.add(evaluate(mutate(pop.best(param("children", 3)))));
            pop = pop.best(8);
        }""",
    "comma.rhai": """
        let pop = evaluate(sample(100));
        loop { generation(pop); pop = evaluate(mutate(map(pop, |x| pop.random(2).best()))); }""",
    "mixed.rhai": """
        fitness(|m| m.validation - m.params / 1e9);
        loop { evaluate(evaluate(sample(9), #{ epochs: 4 }).best(2)); }""",
    "one.rhai": "evaluate(sample());",
    "<b>.csv": f"name,validation\n{MARKUP},0.9\nplain,0.5\n",
    "train.sh": """read -r input
        case $input in *'"depth":1'*) exit 1;; esac
        echo "{\\"loss\\": $(printf %s "$input" | cksum | cut -c 3-5)}"
    """,
    "problem.toml": """command = ["sh", "train.sh"]
        minimize = "loss"
        genes = { depth = [2, 1, 3, 4], rate = { min = 0.01, max = 1.0 } }""",
}
COMMANDS = {
    "plus": "run plus.rhai --evals 98",
    "sweep": "compare plus.rhai --sweep children=2,3,5 --trials 2 --evals 98"
    " --on nasbench101-surrogate",
    "unmarked": "compare regularized_evolution random_search --trials 2 --evals 150",
    "mixed": "run mixed.rhai --evals 66 --on nasbench101-surrogate",
    "one": "run one.rhai",
    "table": "run random_search --on <b>.csv",
    "trained": "run plus.rhai --evals 20 --on problem.toml",
}
PLAYER = "document.getElementById('player').player"
# Where in the window the first side's plane has an evaluation.
PLACE = f"""index => {{
    const [plane] = {PLAYER}.sides[0].charts, box = plane.canvas.getBoundingClientRect();
    return [box.left + plane.xs[index], box.top + plane.ys[index]];
}}"""
# The colour of that plane there.
COLOUR = f"""index => {{
    const [plane] = {PLAYER}.sides[0].charts;
    const copy = document.createElement("canvas").getContext("2d");
    copy.drawImage(plane.canvas, ...plane.point(index).map(it => -Math.round(it)));
    return "#" + [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)]
        .map(it => it.toString(16).padStart(2, "0")).join("");
}}"""
# What in the player is outside the window, cut short, or too small for a projector.
FLAWS = """() => [...document.querySelectorAll("#player *")].filter(it => {
    const box = it.getBoundingClientRect();
    const outside = Math.min(box.left, box.top) < 0
        || box.right > innerWidth || box.bottom > innerHeight;
    const type = parseFloat(getComputedStyle(it).fontSize) * (it.getScreenCTM?.().a ?? 1);
    const small = type < innerWidth / 100;
    const squeezed = it.matches(".side canvas") && box.height < 75;
    const cut = it.matches("p") && it.scrollWidth > it.clientWidth;
    return box.width > 0 && (outside || small || squeezed || cut);
}).map(it => it.outerHTML)"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory, program):
    folder = tmp_path_factory.mktemp("runs")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    for name, line in COMMANDS.items():
        subprocess.run([program, *line.split(), "--out", name], cwd=folder, check=True)
    return folder


@pytest.fixture
def play(runs, visit):
    """Opens a run's page, with its player in view and taking keys."""

    def open_player(name):
        page = visit(runs / name / "report.html")
        page.locator("#player").scroll_into_view_if_needed()
        page.focus("#player")
        return page

    return open_player


def seek(page, position):
    page.get_by_role("slider").fill(str(position))


def scene(page, side=0):
    return page.evaluate(f"{PLAYER}.sides[{side}].scene")


def test_a_generation_shows_who_is_there_who_bred_and_who_was_dropped(runs, play):
    page, rows = play("plus"), pd.read_csv(runs / "plus/evaluations.csv")

    def fittest(evals, count):
        return set(rows[:evals].nlargest(count, "fitness").index)

    for generation in [20, 3, 4]:
        seek(page, generation)
        evals, shown = 8 + 3 * generation, scene(page)
        born = set(range(evals - 3, evals))
        assert set(shown["members"]) == fittest(evals, 8)
        assert set(shown["born"]) == born
        assert set(shown["bred"]) == fittest(evals - 3, 3)
        assert set(shown["dropped"]) == (fittest(evals - 3, 8) | born) - fittest(evals, 8)
        assert {shown["answer"]} == fittest(evals, 1)
        assert page.evaluate(COLOUR, shown["answer"]) == "#f0e442"
        status = f"generation {generation} · 8 members · 3 new · 3 dropped"
        expect(page.locator(".status")).to_have_text(status)

    line = [rows["fitness"].idxmax()]
    while parents := json.loads(rows["parents"][line[0]]):
        line = parents + line
    assert page.evaluate(f"{PLAYER}.trials[0].ancestors") == line
    assert len(line) > 2


def test_pointing_at_a_mark_draws_its_cell(runs, play):
    page, rows = play("plus"), pd.read_csv(runs / "plus/evaluations.csv")
    card = page.get_by_role("tooltip")
    for index in rows[:8].nlargest(4, "fitness").index:
        page.mouse.move(*page.evaluate(PLACE, int(index)))
        expect(card.locator("b")).to_have_text(f"#{index}")
        expect(card).to_contain_text(f"validation accuracy {100 * rows['fitness'][index]:.2f}%")
        expect(card.locator("code")).to_have_text(rows["cell"][index])
        first, *ops, last = card.locator("svg text").all_text_contents()
        assert (first, last) == ("input", "output")
        assert ops and all(op == "sum" or op in rows["cell"][index] for op in ops)
    page.mouse.move(0, 0)
    expect(card).to_be_hidden()


def test_the_keys_and_the_buttons_move_it(play):
    page = play("plus")
    slider = page.get_by_role("slider")
    keys = {"ArrowRight": 1, "Shift+ArrowRight": 11, "PageUp": 10, "End": 30, "Home": 0}
    for key, position in {**keys, "ArrowLeft": 0}.items():
        page.keyboard.press(key)
        expect(slider).to_have_value(str(position))
    page.keyboard.press("Space")
    expect(slider).not_to_have_value("0")
    page.get_by_role("button", name="Pause").click()
    paused = slider.input_value()
    for _ in range(4):
        page.keyboard.press("+")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert slider.input_value() == paused
    page.get_by_role("button", name="Play").click()
    expect(page.locator("output")).to_have_text("98 of 98 evaluations")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_two_variants_keep_pace_by_evaluations_on_shared_axes(play):
    page = play("sweep")
    expect(page.locator(".source")).to_contain_text("predicted")
    page.get_by_label("First variant").select_option(label="children=2, seed 0")
    page.get_by_label("Second variant").select_option(label="children=5, seed 0")
    seek(page, 7)
    expect(page.locator("output")).to_have_text("20 of 98 evaluations")
    assert [scene(page, side)["step"] for side in (0, 1)] == [6, 2]
    corners = f"{PLAYER}.sides.map(({{ charts: [it] }}) => [it.xOf(2000), it.yOf(0.93)])"
    left, right = page.evaluate(corners)
    assert left == right
    page.get_by_label("Second variant").select_option("none")
    expect(page.locator(".plane:visible")).to_have_count(1)
    expect(page.locator("output")).to_have_text("20 of 98 evaluations")


@pytest.mark.parametrize("size", [(1024, 768), (1920, 1080)])
@pytest.mark.parametrize("name", ["plus", "unmarked"])
def test_it_fills_a_projector(play, name, size):
    page = play(name)
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.get_by_role("button", name="Full screen").click()
    expect(page.get_by_role("button", name="Leave")).to_be_visible()
    for key in ["End", "a"]:
        page.keyboard.press(key)
    expect(page.get_by_role("tooltip").first).to_be_visible()
    assert page.evaluate(FLAWS) == []


@pytest.mark.parametrize("name", COMMANDS)
def test_every_evaluation_has_a_place_on_any_axes(play, name):
    page = play(name)
    page.keyboard.press("End")
    strays = f"""{PLAYER}.shown.map(({{ charts: [it] }}) => it.xs.filter((x, index) =>
        !(x >= it.left && x <= it.right
            && it.ys[index] >= it.top && it.ys[index] <= it.base)).length)"""
    for control in page.locator("header select:visible").all():
        for index in range(control.locator("option").count()):
            control.select_option(index=index)
            assert not any(page.evaluate(strays))
    page.get_by_label("Zoom in").check()
    assert not any(page.evaluate(strays))


def test_it_says_what_stands_in_for_generations(play):
    notes = " ".join(play("unmarked").locator(".note").all_inner_texts())
    assert "each drop is a step" in notes
    assert "the latest evaluations stand in" in notes


def test_fidelities_and_a_scripts_own_fitness_are_shown(play):
    page = play("mixed")
    expect(page.locator(".legend")).to_contain_text("smaller: trained less")
    page.get_by_label("Up").select_option("fitness")
    for key in ["End", "a"]:
        page.keyboard.press(key)
    for words in ["108 epochs", "predicted validation accuracy", "predicted fitness"]:
        expect(page.get_by_role("tooltip")).to_contain_text(words)


def test_real_training_shows_its_failures_and_puts_a_low_loss_on_top(runs, play):
    page, rows = play("trained"), pd.read_csv(runs / "trained/evaluations.csv")
    expect(page.locator(".source")).to_contain_text("measured by real training")
    page.keyboard.press("End")
    heights = page.evaluate(f"[...{PLAYER}.sides[0].charts[0].ys]")
    assert heights.index(min(heights)) == rows["metric_loss"].idxmin()
    page.get_by_label("Across").select_option("evaluation")
    page.mouse.move(*page.evaluate(PLACE, int(rows["failure"].first_valid_index())))
    expect(page.get_by_role("tooltip")).to_contain_text("its training failed")
    expect(page.get_by_role("tooltip")).to_contain_text("depth = 1")


def test_a_users_text_stays_text(play):
    page = play("table")
    for key in ["End", "a"]:
        page.keyboard.press(key)
    expect(page.get_by_role("tooltip").locator("li")).to_have_text(f"name = {MARKUP}")
    expect(page.locator(".source")).to_contain_text("<b>.csv")
    assert page.locator("img").count() == 0


def test_it_is_left_off_paper_and_is_there_again_after(play):
    page = play("plus")
    page.emulate_media(media="print")
    expect(page.locator("#player")).to_be_hidden()
    page.emulate_media(media="screen")
    seek(page, 5)
    assert page.evaluate(COLOUR, scene(page)["answer"]) == "#f0e442"


def test_a_thousand_generations_that_are_wholly_replaced_take_little_drawing(runs, program, play):
    line = "run comma.rhai --evals 100000 --out long"
    subprocess.run([program, *line.split()], cwd=runs, check=True)
    assert (runs / "long/report.html").stat().st_size < 3_000_000
    page = play("long")
    expect(page.locator(".note")).to_be_empty()
    seek(page, 998)
    page.evaluate("""() => {
        window.calls = 0;
        const context = CanvasRenderingContext2D.prototype;
        for (const name of ["drawImage", "fillRect", "lineTo"]) {
            const real = context[name];
            context[name] = function (...all) { calls++; real.apply(this, all); };
        }
    }""")
    page.keyboard.press("ArrowRight")
    status = "generation 999 · 100 members · 100 new · 100 dropped"
    expect(page.locator(".status")).to_have_text(status)
    assert 300 < page.evaluate("calls") < 700
