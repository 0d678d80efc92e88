//! Weighted choice, scales of numbers, and distributions over cells.

mod common;

use common::*;

#[test]
fn a_weighted_choice_follows_its_weights() {
    run(r#"let drawn = ["a", "b", "c"].weighted([1, 0, 3.0], 4000);
           check(!("b" in drawn) && abs(drawn.sum(|x| x == "a") - 1000) < 90);
           check(abs([0, 1].weighted([0, 0], 4000).mean() - 0.5) < 0.03);
           check(abs([0, 1].weighted([1e308, 1e308], 4000).mean() - 0.5) < 0.03);
           check(["a", "b", "c"].top(2, [1, 3, 2]) == ["b", "c"]);"#);
    fails("[1, 2].weighted([1, -1]);", &["not negative", "ranks"]);
    fails("[1, 2].weighted([1]);", &["2 items, but 1 numbers"]);
    fails("[].weighted([]);", &["nothing to pick"]);
}

#[test]
fn scales_stay_finite() {
    run("check(standardized([0.1, 0.1, 0.1]) == [0.0, 0.0, 0.0] && standardized([7]) == [0.0]);
         check(abs(softmax([0, ln(3)])[1] - 0.75) < 1e-12 && softmax([-1e9, 1e9]) == [0.0, 1.0]);
         check(ranks([]) == [] && softmax([]) == [] && standardized([]) == [] && ranks([4]) == [1.0]);");
    fails("elementwise([[1, 2]], [[1]], |a, b| a);", &["same shape"]);
}

#[test]
fn a_failed_individual_is_never_favoured() {
    let sandbox = Sandbox::new();
    sandbox.problem_that_fails_on_gelu();
    sandbox.write(
        "s.rhai",
        r#"let pop = evaluate(["relu", "gelu", "relu"].map(|name| sample().with_gene("activation", name)));
           check(pop.weighted([1, 100, 1], 50).sum("failed") == 0 && ranks(pop)[1] == 1);
           check(softmax(pop)[1] == 0 && standardized(pop)[1] == standardized(pop).min());
           check([pop[1]].weighted("fitness").failed);"#,
    );
    sandbox.ok("run s.rhai --on p/problem.toml");
}

#[test]
fn draws_follow_the_marginals_on_choices_and_on_ranges() {
    let sandbox = Sandbox::new();
    sandbox.problem(REPORT);
    sandbox.write(
        "s.rhai",
        r#"let wanted = [[0.2, 0, 0.8], [1, 0], [0, 0, 0, 0, 0, 0, 0, 1], [0.5, 0, 0, 0.5, 0, 0, 0, 0]];
           let cells = sample_from(wanted, 3000);
           elementwise(marginals(cells), wanted, |found, p| check(abs(found - p) < 0.03));
           check(cells.min("width") > 300 && cells.max("rate") < 10.0 ** -2.5);
           check(cells.all(|c| band(c, "rate") <= c.rate && band(c, "rate") > c.rate / 2.4));
           check(band(cells[0], "depth") in [2, 4] && band(cells[0], "activation") == 0);
           check(features() == ["time", "depth", "activation", "width", "rate"]);"#,
    );
    sandbox.ok("run s.rhai --on p/problem.toml");
}

#[test]
fn a_distribution_that_gives_nothing_acceptable_is_mended() {
    let script = "let x = evaluate(sample());
        let near = sample_from(marginals(x), 20, #{ unseen: true });
        check(unseen(near).len() == 20 && near.all(|c| distance(c, x) == 1));";
    run(script);
    let no_edges =
        "let p = marginals(); for edge in 0..21 { p[edge] = [1, 0]; } evaluate(sample_from(p));";
    assert_eq!(run_with(no_edges, on(SURROGATE)).trials[0].evals, 1);
    fails("sample_from([[1]]);", &["6 genes, but 1 rows", "marginals()"]);
    fails("sample_from(elementwise(marginals(), |p| 0));", &["`edge0_1`", "not all zero"]);
    fails("fit_density([]);", &["at least one cell"]);
}

#[test]
fn bands_are_round_numbers() {
    run("for x in evaluate(sample(50)) {
             check(band(x, \"time\") in [500.0, 630.0, 800.0, 1000.0, 1250.0, 1600.0, 2000.0, 2500.0, 3200.0]);
             check(band(x, \"params\") <= x.params && band(x, \"params\") > x.params / 1.3);
         }");
}
