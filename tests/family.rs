//! Each script of the family does what its algorithm is known for, on any space.

mod common;

use common::*;
use nasrhai::search::{Ending, Generation, Trace, Trial};
use nasrhai::{Noise, Options, Results, Script};

const ONE_FIDELITY: [&str; 9] = [
    "mu_plus_lambda",
    "mu_comma_lambda",
    "genetic_algorithm",
    "simulated_annealing",
    "islands",
    "eda",
    "nsga2",
    "map_elites",
    "reinforce",
];
const MANY_FIDELITIES: [&str; 3] = ["successive_halving", "hyperband", "bohb"];

fn family() -> impl Iterator<Item = &'static str> {
    ONE_FIDELITY.into_iter().chain(MANY_FIDELITIES)
}

/// `settings` is `name=value name=value`.
#[track_caller]
fn search(name: &str, settings: &str, options: Options) -> Results {
    let pairs = settings.split_whitespace().filter_map(|pair| pair.split_once('='));
    let params = pairs.map(|(name, value)| (name.into(), value.into())).collect();
    let options = Options { params, trace: true, traced_evaluations: usize::MAX, ..options };
    execute(Script::open(name).unwrap(), options).unwrap_or_else(|error| panic!("{error}")).0
}

fn effort(trials: usize, evals: u64) -> Options {
    Options { trials, evals: Some(evals), ..Options::default() }
}

fn trace(trial: &Trial) -> &Trace {
    trial.trace.as_ref().unwrap()
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    nasrhai::search::statistics::mean(&Vec::from_iter(values)).unwrap()
}

/// The mean over the trials of something about their generations.
fn typical(results: &Results, of: impl Fn(&[Generation]) -> f64) -> f64 {
    mean(results.trials.iter().map(|trial| of(&trace(trial).generations)))
}

/// How often the population's best gets worse.
fn setbacks(generations: &[Generation]) -> f64 {
    generations.windows(2).filter(|pair| pair[1].best < pair[0].best).count() as f64
}

fn last_distinct(generations: &[Generation]) -> f64 {
    generations[generations.len() - 1].distinct as f64
}

#[test]
fn each_is_short_and_explains_itself() {
    let manual = include_str!("../docs/family.md");
    for name in family() {
        let text = Script::shipped().find(|script| script.0 == name).unwrap().1;
        assert!(text.lines().count() <= 30, "{name} is too long");
        let has_year = |word: &str| matches!(word.parse(), Ok(1950..=2030));
        let heading = text.lines().next().unwrap();
        assert!(heading.starts_with("// ") && heading.split([' ', ')', ';']).any(has_year));
        let row = manual.lines().find(|line| line.starts_with(&format!("| [`{name}`]"))).unwrap();
        for line in text.lines().filter(|line| line.contains("param(")) {
            assert!(line.contains("; ") && line.contains(" // "), "{name}: {line}");
            assert_mentions(row, &[&format!("`{}`", line.split('"').nth(1).unwrap())]);
        }
    }
}

#[test]
fn each_that_is_after_one_best_cell_beats_random_search() {
    let regret = |name| {
        let trials = search(name, "", effort(10, 400)).trials;
        mean(trials.into_iter().map(|trial| trial.best.unwrap().regret.unwrap()))
    };
    let baseline = regret("random_search");
    for name in ONE_FIDELITY.into_iter().filter(|name| !["nsga2", "map_elites"].contains(name)) {
        assert!(regret(name) < baseline / 2.0, "{name}");
    }
}

#[test]
fn plus_and_elitism_never_lose_the_best_and_the_others_do() {
    let lost = |name, settings| typical(&search(name, settings, effort(5, 600)), setbacks);
    assert_eq!(lost("mu_plus_lambda", ""), 0.0);
    assert_eq!(lost("genetic_algorithm", "select=roulette elite=1"), 0.0);
    assert!(lost("mu_comma_lambda", "") > 1.0);
    assert!(lost("genetic_algorithm", "select=roulette elite=0") > 1.0);
}

#[test]
fn higher_pressure_loses_diversity_sooner() {
    let left = ["tournament=1", "select=rank", "tournament=10"].map(|rule| {
        let settings = format!("{rule} mutation=0 elite=0");
        typical(&search("genetic_algorithm", &settings, effort(10, 210)), last_distinct)
    });
    assert!(left[0] > left[1] && left[1] > 2.0 * left[2], "{left:?}");
}

#[test]
fn annealing_steps_downhill_while_it_is_hot() {
    let run = |settings| search("simulated_annealing", settings, effort(5, 600));
    let cooled = run("hot=0.1 cold=0.00001");
    let early = typical(&cooled, |steps| setbacks(&steps[..200]));
    assert!(early > 30.0 && typical(&cooled, |steps| setbacks(&steps[400..])) < early / 10.0);
    assert_eq!(typical(&run("hot=1e-12 cold=1e-12"), setbacks), 0.0);
}

#[test]
fn migration_spreads_good_cells_and_costs_diversity() {
    let [apart, linked] =
        ["migrants=0", "migrants=3 interval=1"].map(|it| search("islands", it, effort(10, 300)));
    let quality = |all: &[Generation]| all[all.len() - 1].mean.unwrap();
    assert!(typical(&linked, quality) > typical(&apart, quality));
    assert!(typical(&linked, last_distinct) < 0.7 * typical(&apart, last_distinct));
    assert!(trace(&linked.trials[0]).generations.iter().all(|it| it.size == 40));
}

#[test]
fn a_learned_distribution_draws_better_cells_and_a_frozen_one_does_not() {
    for name in ["eda", "reinforce"] {
        let drawn = |settings| {
            let results = search(name, settings, effort(4, 300));
            typical(&results, |all| all[all.len() - 1].median.unwrap())
        };
        assert!(drawn("") > 0.9 && drawn("rate=0") < 0.89, "{name}");
    }
}

#[test]
fn map_elites_fills_more_niches_than_chance_and_draws_them() {
    let filled = |settings| {
        let results = search("map_elites", settings, effort(10, 600));
        assert_eq!(typical(&results, setbacks), 0.0);
        mean(results.trials.iter().map(|trial| trial.records["niches"]))
    };
    assert!(filled("") > filled("start=600") + 1.0);
    let sandbox = Sandbox::new();
    sandbox.ok("run map_elites --evals 200 --out o");
    assert_mentions(&sandbox.read("o/figures/plot-1.svg"), &["The archive", "depth", ">1250<"]);
}

/// The epochs of each evaluation, as runs of equal ones.
fn schedule(trial: &Trial) -> Vec<(usize, u32)> {
    let runs = trace(trial).evaluations.chunk_by(|a, b| a.fidelity == b.fidelity);
    runs.map(|run| (run.len(), run[0].fidelity.epochs.unwrap())).collect()
}

#[test]
fn halving_promotes_the_best_third_and_hyperband_follows_its_brackets() {
    let first = [(27, 4), (9, 12), (3, 36), (1, 108)];
    let trial = &search("successive_halving", "", effort(1, 80)).trials[0];
    assert_eq!(schedule(trial), first.repeat(2));
    let evaluations = &trace(trial).evaluations;
    let mut ranked = Vec::from_iter(&evaluations[..27]);
    ranked.sort_by(|a, b| b.fitness.total_cmp(&a.fitness));
    assert!(ranked.iter().zip(&evaluations[27..36]).all(|(best, next)| best.cell == next.cell));

    // The last bracket's four follow the two finalists of the one before.
    let brackets = [&first[..], &[(12, 12), (4, 36), (1, 108), (6, 36), (2 + 4, 108)]].concat();
    for name in ["hyperband", "bohb"] {
        assert_eq!(schedule(&search(name, "", effort(1, 69)).trials[0]), brackets, "{name}");
    }
}

#[test]
fn bohb_starts_better_cells_than_hyperband() {
    let started = |name| {
        let trials = search(name, "", effort(3, 400)).trials;
        let late = trials.iter().flat_map(|trial| &trace(trial).evaluations[200..]);
        mean(late.filter(|it| it.parents.is_empty()).map(|it| it.validation.unwrap()))
    };
    assert!(started("bohb") > started("hyperband") + 0.005);
}

#[test]
fn a_benchmark_with_one_fidelity_is_refused_by_name() {
    let sandbox = Sandbox::new();
    for name in MANY_FIDELITIES {
        sandbox
            .refuses(&format!("run {name} --on nasbench201"), &["only one: 200 epochs", SURROGATE]);
    }
    sandbox.refuses("run hyperband --set eta=30", &["30 times shorter", "lower `eta`"]);
    sandbox.refuses("run hyperband --set eta=1", &["above 1"]);
}

#[test]
fn each_ends_cleanly_on_a_tiny_table_with_holes() {
    let rows = (0..16).filter(|cell| cell % 5 != 1).flat_map(|cell| {
        let (a, b) = (cell % 4, cell / 4);
        [1, 3].map(|epochs| format!("{a},{b},{epochs},0.{epochs}{a}{b},{}\n", epochs * (1 + a)))
    });
    let sandbox = Sandbox::new();
    let table =
        sandbox.write("t.csv", format!("a,b,epochs,validation,time\n{}", String::from_iter(rows)));
    for name in family() {
        let trial = &search(name, "", Options { noise: Noise::Mean, ..on(&table) }).trials[0];
        assert!(
            trial.best.as_ref().unwrap().regret.unwrap() < 0.002 && trial.generations > 0,
            "{name}"
        );
        assert!(matches!(trial.stop.reason, Ending::Exhausted | Ending::Evals | Ending::Script));
    }
}

#[test]
fn each_trains_on_range_genes_and_survives_failures() {
    let sandbox = Sandbox::new();
    sandbox.problem(&format!("[ $((n % 7)) = 0 ] && exit 1\n{REPORT}"));
    sandbox.write("p/problem.toml", format!("epochs = [1, 3]\n{}", sandbox.read("p/problem.toml")));
    let scripts = Vec::from_iter(family()).join(" ");
    let json = sandbox.json(&format!(
        "compare {scripts} --on p/problem.toml --evals 30 --trials 1 --set size=6 --set lambda=6 --set mu=3 --set start=6"
    ));
    for variant in json["variants"].as_array().unwrap() {
        let trial = &variant["trials"][0];
        assert!(
            trial["evals"] == 30 && trial["best"].is_object() && trial["generations"] != 0,
            "{variant}"
        );
    }
}

#[test]
fn bohb_finishes_the_bracket_in_which_a_small_space_runs_out() {
    let sandbox = Sandbox::new();
    let row = |(a, epochs)| format!("{a},{epochs},0.{a}{epochs}\n");
    let rows = String::from_iter((1..9).flat_map(|a| [1, 3, 9].map(|it| (a, it))).map(row));
    sandbox.write("t.csv", format!("a,epochs,validation\n{rows}"));
    assert_eq!(sandbox.json("run bohb --on t.csv")["trials"][0]["best"]["fidelity"]["epochs"], 9);
}
