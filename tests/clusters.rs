//! `cluster`, and the policies that search by clusters.

mod common;

use std::num::NonZero;

use common::*;
use nasrhai::search::Ending;
use nasrhai::{Options, Script};

/// Three blobs of 30, 20 and 10 points, far apart.
const BLOBS: &str = "
    let points = [];
    for (size, blob) in [30, 20, 10] {
        for i in 0..size { points.push([100 * blob + i % 5, i / 5, 7]); }
    }";

#[test]
fn every_method_finds_well_separated_blobs() {
    for options in ["k: 3", r#"method: "dbscan", eps: 1.5"#, r#"method: "optics", xi: 0.8"#] {
        let script = format!(
            "{BLOBS} let groups = cluster(shuffled(points), #{{ {options} }});
            print(groups.map(|g| [g.len(), g.min(|p| p[0]), g.max(|p| p[0])]));"
        );
        let expected = "[[30, 0.0, 4.0], [20, 100.0, 104.0], [10, 200.0, 204.0]]";
        assert_eq!(printed(&script), [expected], "{options}");
    }
}

#[test]
fn dbscan_chooses_its_own_eps_and_leaves_noise_out() {
    let script =
        r#"print(cluster([1, 2, 3, 4, 900, 51, 52, 53], #{ method: "dbscan", min_samples: 2 }));"#;
    assert_eq!(printed(script), ["[[1, 2, 3, 4], [51, 52, 53]]"]);
    let lonely = run(r#"check(cluster([1, 5], #{ method: "dbscan", eps: 1 }) == []);"#);
    assert_mentions(&lonely.trials[0].notes[0], &["only noise"]);
}

#[test]
fn dbscan_keeps_border_points_in_whatever_order_they_come() {
    run(r#"for turn in 0..20 {
        let line = shuffled([1, 2, 3, 4, 5, 6]);
        check(cluster(line, #{ method: "dbscan", eps: 1, min_samples: 3 }) == [line]);
    }"#);
}

#[test]
fn numbers_of_any_size_keep_their_digits() {
    for (offset, unit) in [("1e12", "1.0"), ("0.0", "1e-200"), ("-1e99", "1e97")] {
        run(&format!(
            "let points = [0, 1, 2, 100, 101].map(|x| {offset} + x * {unit});
            check(cluster(points, #{{ k: 2 }}).map(|g| g.len()) == [3, 2]);"
        ));
    }
}

#[test]
fn inertia_is_the_sum_of_squares_and_falls_as_k_grows() {
    run(r#"
        check(inertia([[[0, 1], [0, 3], [3, 2]], [], [5]]) == 8);
        let cells = sample(200);
        let curve = [1, 4, 16, 200].map(|k| inertia(cluster(cells, #{ k: k })));
        check(curve[0] > curve[1] && curve[1] > curve[2] && curve[3] == 0);
        let plain = inertia([encode(cells, "paths")]);
        check(inertia([cells], #{ encoding: "paths" }) == plain && plain != curve[0]);"#);
}

#[test]
fn individuals_give_populations_that_share_them_out() {
    run(r#"
        let pop = evaluate(sample(60));
        let groups = cluster(pop, #{ k: 6, encoding: "onehot" });
        let all = population();
        for group in groups { all += group; }
        check(groups.len() == 6 && all.len() == 60 && all.distinct().len() == 60);
        check(type_of(cluster(pop.map(|x| x.cell), #{ k: 2 })[0][0]) == "cell");"#);
}

#[test]
fn more_clusters_than_distinct_points_gives_fewer_and_none_is_empty() {
    let few = run(
        "check(cluster([[1, 2], [0, 0], [1, 2], [1, 2]], #{ k: 3 }).map(|g| g.len()) == [3, 1]);",
    );
    assert_mentions(&few.trials[0].notes[0], &["fewer than 3 groups"]);
    run(r#"
        let c = sample();
        for options in [#{ k: 1000000 }, #{ method: "dbscan" }, #{ method: "optics" }] {
            check(cluster(population(), options) == [] && inertia([]) == 0);
            check(cluster([c], options).len() <= 1);
            let same = cluster([c, c, c, c, c, c], options);
            check(same.len() == 1 && same[0].len() == 6 && inertia(same) == 0, `${options}`);
        }"#);
}

#[test]
fn failed_individuals_are_left_out() {
    let sandbox = Sandbox::new();
    sandbox.problem_that_fails_on_gelu();
    let script = r#"
        let pop = evaluate(sample(12).map(|c, i| c.with_gene("activation", ["relu", "gelu"][i % 2])));
        check(pop.sum("failed") == 6 && cluster(pop, #{ k: 2 }).sum(|g| g.len()) == 6);
        check(inertia([pop]) == inertia([pop.filter(|x| !x.failed)]));"#;
    sandbox.write("s.rhai", script);
    sandbox.ok("run s.rhai --on p/problem.toml");
}

#[test]
fn the_seed_decides_the_clusters_and_the_threads_do_not() {
    let script = format!("{BLOBS} print(cluster(points, #{{ k: 12, starts: 1 }}));");
    let [one, three] = [1, 3].map(|jobs| {
        printed_with(&script, Options { trials: 3, jobs: NonZero::new(jobs), ..Options::default() })
    });
    assert!(one == three && one[0] != one[1]);
}

#[test]
fn mistakes_and_limits_are_named() {
    for (call, words) in [
        ("[1, 2], #{}", "needs the number of clusters"),
        ("[1, 2], #{ k: 0 }", "from 1 to"),
        ("[1, 2], #{ k: 2, eps: 1 }", "unknown option `eps`"),
        (r#"[1, 2], #{ method: "dbsan" }"#, "did you mean `dbscan`"),
        (r#"[1, 2], #{ method: "dbscan", eps: 0 }"#, "above 0"),
        (r#"[1, 2], #{ method: "optics", xi: 1 }"#, "between 0 and 1"),
        (r#"[1, 2], #{ method: "optics", min_samples: 1 }"#, "from 2 to"),
        (r#"[1, 2], #{ k: 1, encoding: "paths" }"#, "needs cells"),
        ("[[1, 2], [3]], #{ k: 1 }", "one here has 1"),
        ("[[1, 0.0 / 0.0]], #{ k: 1 }", "finite"),
        ("[sample(), 1], #{ k: 1 }", "only cells"),
        (r#"unseen(), #{ method: "optics" }"#, "at most 5000 points"),
        ("unseen(), #{ k: 5000 }", "the limits are"),
    ] {
        fails(&format!("cluster({call});"), &[words]);
    }
}

/// Refines each cluster among its neighbours, which on a small table soon run out.
const REFINE: &str = "
    for group in cluster(evaluate(sample(20)), #{ k: 20 }) {
        for step in 0..30 { group.add(evaluate(fit_gp(group).suggest(unseen(neighbors(group))))); }
    }";

/// A table with every `stride`th cell of a grid of three genes.
fn table(sandbox: &Sandbox, side: usize, stride: usize) -> Options {
    let row = |at: usize| {
        let [a, b, c] = [at % side, at / side % side, at / side / side];
        format!("{a},{b},{c},0.{:03}\n", 500 + 20 * a + 3 * b + c)
    };
    let rows = String::from_iter((0..side.pow(3)).step_by(stride).map(row));
    on(sandbox.write("t.csv", format!("a,b,c,validation\n{rows}")))
}

#[test]
fn refining_clusters_goes_on_when_their_neighbours_run_out_and_ends_with_the_table() {
    let sandbox = Sandbox::new();
    for (side, stride, cells) in [(2, 1, 8), (6, 7, 31)] {
        let trial = &run_with(REFINE, table(&sandbox, side, stride)).trials[0];
        assert_eq!((trial.evals, trial.unique), (cells, cells));
        assert_eq!(trial.stop.reason, Ending::Exhausted);
        assert_eq!(trial.notes.concat().contains("among all unseen cells"), stride > 1);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_contracts_policy_runs_as_written() {
    let (sandbox, policy) = (Sandbox::new(), shared("policies/clusters.rhai"));
    let trials = |options| {
        let script = Script::open(policy.to_str().unwrap()).unwrap();
        execute(script, Options { trials: 8, ..options }).unwrap().0.trials
    };
    for name in ["nasbench201".into(), SURROGATE.into(), shared("data/nasbench101/runs.csv.gz")] {
        assert!(trials(on(name)).iter().all(|trial| trial.unique == 260));
    }
    for (side, cells) in [(2, 8), (6, 216), (7, 260)] {
        assert!(trials(table(&sandbox, side, 1)).iter().all(|trial| trial.unique == cells));
    }
}

#[test]
fn cluster_bo_answers_with_a_quick_and_accurate_cell_and_draws_the_thesis_figures() {
    let sandbox = Sandbox::new();
    let results = sandbox.json("run cluster_bo --out out");
    assert_eq!(results, sandbox.json("run cluster_bo"));
    let (trial, page) = (&results["trials"][0], sandbox.read("out/report.html"));
    let number = |value: &serde_json::Value| value.as_f64().unwrap();
    assert!(results["source"] == "predicted" && results["used_test"] == false);
    assert!((1100.0..=1200.0).contains(&number(&trial["evals"])));
    // The batch's cells average 92.2% and 2,900 seconds.
    assert!(number(&trial["best"]["validation"]) > 0.93);
    assert!(number(&trial["best"]["metrics"]["time"]) < 2300.0);
    for figure in ["3.3", "3.4", "3.5", "3.6", "4.3", "4.4", "4.5"] {
        assert_mentions(&page, &[&format!("<h2>{figure} ")]);
    }
    assert!(
        Script::shipped().any(|(name, text)| name == "cluster_bo" && text.lines().count() <= 60)
    );
}

#[test]
fn cluster_bo_takes_every_method_and_says_what_it_needs() {
    let sandbox = Sandbox::new();
    let small = "run cluster_bo --set batch=500 --set calls=5 --set random=3";
    for flags in ["--set method=dbscan", "--set method=optics", "--set metric=test --allow-test"] {
        assert!(
            sandbox.json(&format!("{small} {flags}"))["trials"][0]["evals"].as_u64() > Some(500)
        );
    }
    sandbox.refuses("run cluster_bo --set metric=test", &["--allow-test"]);
    sandbox.refuses("run cluster_bo --on nasbench201", &["needs the adjacency matrices"]);
    table(&sandbox, 2, 1);
    sandbox.refuses("run cluster_bo --on t.csv", &["needs the adjacency matrices"]);
}
