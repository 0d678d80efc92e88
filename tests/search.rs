//! The host's promises: the budget, seeds, fitness, populations and hidden test accuracy.

mod common;

use std::num::NonZero;

use common::*;
use nasrhai::search::Ending;
use nasrhai::{Noise, Options, Results, Script};

fn evals(evals: u64) -> Options {
    Options { evals: Some(evals), ..Options::default() }
}

fn shipped(name: &str, options: Options) -> Results {
    execute(Script::open(name).unwrap(), options).unwrap_or_else(|error| panic!("{error}")).0
}

fn mean_regret(results: &Results) -> f64 {
    let regrets = results.trials.iter().map(|trial| trial.best.as_ref().unwrap().regret.unwrap());
    100.0 * regrets.sum::<f64>() / results.trials.len() as f64
}

#[test]
fn a_repeated_cell_is_charged_again_and_counted_once() {
    let trial = &run("let c = sample(); loop { evaluate(c); }").trials[0];
    assert_eq!((trial.evals, trial.unique, trial.stop.reason), (1000, 1, Ending::Evals));
}

#[test]
fn a_batch_is_cut_at_the_budget() {
    let (results, lines) = try_run("evaluate(sample(50)); print(\"after\");", evals(20)).unwrap();
    assert_eq!((results.trials[0].evals, lines.len()), (20, 0));
    assert_eq!(printed_with("evaluate(sample(20)); print(done());", evals(20)), ["true"]);
}

#[test]
fn a_batch_with_an_invalid_cell_costs_nothing() {
    let script = "try { evaluate([sample(), cell(\"/\")]); } catch { print(history().len()); }";
    assert_eq!(printed_with(script, on(SURROGATE)), ["0"]);
}

#[test]
fn the_evaluation_that_crosses_the_time_counts_and_lifts_the_default_limit() {
    let limit = 60.0 * 86_400.0;
    let options = Options { time: Some(limit), ..Options::default() };
    let (results, lines) = try_run("loop { print(evaluate(sample()).time); }", options).unwrap();
    let times: Vec<f64> = lines.iter().map(|line| line.parse().unwrap()).collect();
    let trial = &results.trials[0];
    assert!(trial.evals > 1000 && trial.stop.reason == Ending::Time);
    assert!((trial.cost.unwrap() - times.iter().sum::<f64>()).abs() < 1e-3);
    assert!(trial.cost.unwrap() >= limit && trial.cost.unwrap() - times.last().unwrap() < limit);
}

#[test]
fn the_command_line_overrides_the_scripts_defaults() {
    let script = "fitness(|m| 1); defaults(#{ on: \"nasbench201/cifar100\", evals: 7 }); print(1); loop { evaluate(sample()); }";
    let (results, lines) = try_run(script, Options::default()).unwrap();
    assert_eq!(
        (&results.benchmark[..], results.trials[0].evals, lines.len()),
        ("nasbench201/cifar100", 7, 1)
    );
    let results = run_with(script, Options { evals: Some(3), ..on("nasbench201") });
    assert_eq!((&results.benchmark[..], results.trials[0].evals), ("nasbench201/cifar10", 3));
    fails("sample(); defaults(#{ evals: 5 });", &["must come before"]);
    fails("defaults(#{ evals: 0 });", &["from 1 to"]);
}

#[test]
fn an_exhausted_space_ends_the_run_normally() {
    let sandbox = Sandbox::new();
    let table = sandbox.write("three.tfrecord", small_tfrecord());
    for script in [
        "loop { evaluate(unseen().random()); }",
        "let x = evaluate(sample()); loop { evaluate(mutate(x, #{ unseen: true })); }",
        "let pop = evaluate(sample(2)); loop { evaluate(mutate(pop, #{ unseen: true })); }",
        "loop { evaluate(sample(), #{ cached: true }); }",
        "loop { evaluate(unseen(sample(50))); }",
    ] {
        let trial = &run_with(script, on(&table)).trials[0];
        assert_eq!(
            (trial.evals, trial.unique, trial.stop.reason),
            (3, 3, Ending::Exhausted),
            "{script}"
        );
    }
    assert_mentions(&run_with("sample(50);", on(&table)).trials[0].notes[0], &["50", "only 3"]);
}

#[test]
fn trials_and_their_output_do_not_depend_on_the_number_of_jobs() {
    let script = "print(rand()); let pop = evaluate(sample(20)); loop { pop.add(evaluate(mutate(pop.random(3).best()))); }";
    let with = |jobs| {
        try_run(
            script,
            Options {
                trials: 24,
                seed: 5,
                jobs: NonZero::new(jobs),
                evals: Some(80),
                ..on(SURROGATE)
            },
        )
    };
    let alone = with(1).unwrap();
    assert_eq!(alone, with(2).unwrap());
    assert_eq!(alone, with(7).unwrap());
    let single = run_with(script, Options { seed: 8, evals: Some(80), ..on(SURROGATE) });
    assert_eq!(single.trials[0], alone.0.trials[3]);
}

#[test]
fn the_error_of_many_trials_is_that_of_the_lowest_seed() {
    let with = |jobs| Options { trials: 50, jobs: NonZero::new(jobs), ..Options::default() };
    let script = "if rand() < 0.1 { throw \"unlucky\"; }";
    assert_eq!(
        fails_with(script, with(1), &["seed ", "unlucky"]),
        fails_with(script, with(8), &[])
    );
}

/// Stored runs replay only while these hold.
#[test]
fn the_random_streams_are_pinned() {
    let script = "let pop = evaluate(sample(300)); let x = evaluate(mutate(crossover(pop.random(9).best(), pop.best(9).random(2)[0])));
                  print(`${x.id} ${x.fitness} ${rand()} ${rand_int(1000)} ${rand_normal()} ${shuffled([1, 2, 3, 4])}`);";
    assert_eq!(
        printed(script),
        ["7043 0.9046799998779297 0.5947470083761327 625 0.848713002492228 [3, 4, 1, 2]"]
    );
    assert_eq!(
        printed_with(script, on(SURROGATE)),
        ["42336283 0.9369253057039696 0.3996266345179613 95 1.0886218702358625 [4, 3, 1, 2]"]
    );
}

#[test]
fn noise_draws_one_of_a_cells_runs_or_their_mean() {
    let sandbox = Sandbox::new();
    let table = sandbox.write("three.tfrecord", small_tfrecord());
    let script =
        "for i in 0..60 { print(round(100 * evaluate(cell(\"conv3x3/0-1,1-2\")).validation)); }";
    let distinct = |noise| {
        let mut lines = printed_with(script, Options { noise, ..on(&table) });
        lines.sort();
        lines.dedup();
        lines
    };
    assert_eq!(distinct(Noise::Repeat), ["90.0", "91.0", "92.0"]);
    assert_eq!(distinct(Noise::Mean), ["91.0"]);
}

#[test]
fn scripts_that_share_a_seed_see_the_same_noise() {
    let probe =
        "let c = cell(\"conv3x3/0-1,1-2\"); for i in 0..20 { print(evaluate(c).validation); }";
    let plain = printed_with(probe, on(SURROGATE));
    assert_eq!(
        plain,
        printed_with(&format!("rand(); evaluate(sample(33)); {probe}"), on(SURROGATE))
    );
    assert_ne!(plain, printed_with(probe, Options { seed: 1, ..on(SURROGATE) }));
}

#[test]
fn test_accuracy_is_hidden_by_every_route() {
    for script in [
        "evaluate(sample()).test;",
        "evaluate(sample())[\"test\"];",
        "sample().test;",
        "evaluate(sample(3)).mean(\"test\");",
        "evaluate(sample(3)).to_array().top(1, \"-test\");",
        "evaluate(sample(3)).pareto([\"test\"]);",
        "fitness(\"test\"); evaluate(sample());",
        "fitness(|m| m.test); evaluate(sample());",
    ] {
        fails_with(script, on(SURROGATE), &["leaks", "--allow-test"]);
    }
    fails("evaluate(sample()).test;", &["--allow-test"]);
    let options = Options { allow_test: true, noise: Noise::Mean, ..on(SURROGATE) };
    let results = run_with("fitness(\"test\"); evaluate(sample(9));", options);
    let best = results.trials[0].best.as_ref().unwrap();
    assert!(results.used_test && best.fitness == best.test && best.regret.is_none());
}

#[test]
fn fitness_is_set_once_and_called_once_a_result() {
    let script = "let calls = 0; fitness(|m| { calls += 1; -m.params }); let pop = evaluate(sample(10));
                  check(pop.best().params == pop.min(\"params\")); evaluate(pop, #{ cached: true }); print(calls);";
    assert_eq!(printed(script), ["10"]);
    fails("evaluate(sample()); fitness(|m| 1);", &["before any evaluation"]);
    fails("fitness(\"validation\"); fitness(|m| 1);", &["only once"]);
    fails("fitness(|m| ln(-1)); evaluate(sample());", &["NaN"]);
    fails("fitness(|m| { let a = 1; }); evaluate(sample());", &["is nothing"]);
    fails("fitness(|m| m.fitness); evaluate(sample());", &["cannot read `fitness`"]);
    fails("fitness(|m| evaluate(m).time); evaluate(sample());", &["cannot evaluate"]);
    fails(
        "fitness(|m| m.nope); loop { try { evaluate(sample()); } catch { } }",
        &["fitness function failed"],
    );
}

#[test]
fn the_answer_is_the_fittest_at_the_highest_fidelity_or_the_last_recommended() {
    let sandbox = Sandbox::new();
    let table = sandbox.write("three.tfrecord", small_tfrecord());
    let cells = "let good = cell(\"conv3x3/0-1,1-2\"); let poor = cell(\"maxpool3x3/0-1,1-2\");";
    let answer = |script: &str| {
        let results =
            run_with(&format!("{cells} {script}"), Options { noise: Noise::Mean, ..on(&table) });
        let best = results.trials[0].best.clone().unwrap();
        [
            best.fitness.unwrap_or(0.0),
            best.validation.unwrap(),
            best.test.unwrap(),
            best.regret.unwrap(),
        ]
        .map(|value| (1000.0 * value).round())
    };
    assert_eq!(answer("evaluate([good, poor], #{ epochs: 4 });"), [310.0, 710.0, 700.0, 200.0]);
    assert_eq!(
        answer("evaluate(poor, #{ epochs: 4 }); evaluate(good, #{ halfway: true });"),
        [455.0, 910.0, 900.0, 0.0]
    );
    assert_eq!(
        answer("recommend(good); recommend(evaluate([good, poor])[1]);"),
        [710.0, 710.0, 700.0, 200.0]
    );
    assert_eq!(answer("evaluate(poor); recommend(good);"), [0.0, 910.0, 900.0, 0.0]);
}

#[test]
fn fidelities_are_never_mixed_or_substituted() {
    let mixed = "let pop = evaluate(sample(3)) + evaluate(sample(3), #{ epochs: 4 });";
    for ranking in [
        "pop.best()",
        "pop.max()",
        "history().worst(2)",
        "pop.top(1, \"validation\")",
        "pop.random(6).best()",
        "pop.pareto([\"time\"])",
    ] {
        fails_with(&format!("{mixed} {ranking};"), on(SURROGATE), &["different lengths"]);
    }
    run_with(
        &format!(
            "{mixed} pop.top(1, |x| x.fitness); pop.drop(pop.oldest(3)); check(pop.best().epochs == 4);"
        ),
        on(SURROGATE),
    );
    fails("evaluate(sample(), #{ epochs: 12 });", &["no results at 12 epochs", "200 epochs"]);
    fails_with("evaluate(sample(), #{ halfway: true });", on(SURROGATE), &["half of 108 epochs"]);
}

#[test]
fn a_population_is_a_shared_handle() {
    run("fn thin(p) { p.drop(p.oldest()); }
         let pop = evaluate(sample(5)); let alias = pop; let kept = pop.copy();
         thin(pop); check(alias.len() == 4 && kept.len() == 5 && pop[-1].index == 4);
         for x in pop { pop.add(x); } check(pop.len == 8);
         alias += kept; check(pop.len() == 13);
         const fixed = population(); fixed.add(kept); check(fixed == kept);
         pop.drop(pop); check(pop.is_empty());");
    fails("history().add(evaluate(sample()));", &["read-only"]);
    fails("let pop = evaluate(sample(2)); pop.drop(evaluate(pop[0]));", &["not in the population"]);
    fails("evaluate(sample(3)).random(4);", &["cannot draw 4 from 3"]);
    fails("history().best();", &["nothing to pick"]);
    fails("evaluate(sample(3))[3];", &["no index 3"]);
}

#[test]
fn ties_go_to_the_older() {
    run("fitness(|m| 0); let pop = shuffled(evaluate(sample(9)));
         check(pop.best().index == 0 && pop.worst().index == 0 && pop.best(3).map(|x| x.index) == [0, 1, 2]);");
}

#[test]
fn random_draws_each_member_equally_often_and_never_twice() {
    for size in [10, 300] {
        run(&format!(
            "let pop = evaluate(sample({size})); let low = 0; let first = 0;
             for i in 0..2000 {{
                 let drawn = pop.random(5);
                 check(drawn.distinct().len() == 5);
                 low += drawn.sum(|x| x.index < {size} / 2);
                 first += drawn[0].index;
             }}
             check(abs(low - 5000) < 200 && abs(first / 2000.0 / ({size} - 1) - 0.5) < 0.03);"
        ));
    }
}

#[test]
fn individuals_know_their_parents() {
    run("let pop = evaluate(sample(2)); check(pop[0].parents.is_empty());
         check(evaluate(mutate(pop[1])).parents == pop.newest(1));
         check(evaluate(mutate(crossover(pop[0], pop[1]))).parents == pop);
         check(evaluate(neighbors(pop[0])[3]).parents[0].index == 0);
         let own = pop[1].cell; own[0] = \"none\"; check(evaluate(own).parents[0].index == 1);");
}

#[test]
fn random_search_has_the_regret_that_the_table_implies() {
    // The expected maximum of 100 of the 15,625 means, by order statistics, is 0.5816 below the best.
    let options = Options { trials: 4000, noise: Noise::Mean, ..evals(100) };
    let regret = mean_regret(&shipped("random_search", options));
    assert!((regret - 0.5816).abs() < 0.015, "{regret}");
}

#[test]
fn the_shipped_searches_beat_random_search() {
    for benchmark in ["nasbench201/cifar100", SURROGATE] {
        let regret = |name| {
            mean_regret(&shipped(
                name,
                Options { trials: 60, evals: Some(300), noise: Noise::Mean, ..on(benchmark) },
            ))
        };
        let baseline = regret("random_search");
        for name in ["regularized_evolution", "local_search", "select_drop"] {
            assert!(
                regret(name) < 0.7 * baseline,
                "{name} on {benchmark}: {} against {baseline}",
                regret(name)
            );
        }
    }
}

#[test]
fn every_selection_runs_with_every_drop_rule() {
    let mut medians = Vec::new();
    for select in ["random", "greedy", "tournament"] {
        for drop in ["greedy", "tournament", "random", "oldest"] {
            let params = [("select", select), ("drop", drop), ("generations", "40")];
            let params = params.map(|(name, value)| (name.into(), value.into())).into();
            let trial = shipped("select_drop", Options { params, trace: true, ..on(SURROGATE) })
                .trials
                .remove(0);
            assert_eq!((trial.evals, trial.unique, trial.generations), (300, 300, 41));
            let generations = trial.trace.unwrap().generations;
            assert!(generations.iter().all(|generation| generation.size == 100));
            assert!(drop != "greedy" || generations.is_sorted_by_key(|generation| generation.best));
            medians.push(generations[40].median.unwrap());
        }
    }
    assert!(medians[0] > medians[2] && medians[4] > medians[2], "{medians:?}");
}

#[test]
fn the_standard_rules_pick_whom_they_say() {
    run("import \"std/select\" as select; import \"std/drop\" as drop;
         let all = evaluate(sample(30));
         check(select::greedy(all, 3) == all.best(3) && select::tournament(all, 30, 3) == all.best(3));
         check(select::random(all, 30).distinct().len() == 30);
         let pop = all.copy(); drop::greedy(pop, 5); check(pop.best(99) == all.best(25));
         let pop = all.copy(); drop::tournament(pop, 30, 5); check(pop.best(99) == all.best(25));
         let pop = all.copy(); drop::oldest(pop, 5); check(pop.oldest().index == 5);
         let pop = all.copy(); drop::random(pop, 5); check(pop.len() == 25);");
    let crossing = "import \"std/ea\" as ea;
        ea::evolve(|pop, n| pop.random(n), |pop, n| { print(history().sum(|x| x.parents.len() == 2)); pop.drop(pop.worst(n)) },
                   #{ size: 20, crossover: 1, mutation: 0 });";
    assert!(printed_with(crossing, evals(70)).last().unwrap().parse::<f64>().unwrap() > 40.0);
}

#[test]
#[ignore = "needs ../shared"]
fn the_contracts_policies_run_as_written() {
    for table in ["nasbench201".into(), SURROGATE.into(), shared("data/nasbench101/runs.csv.gz")] {
        for policy in ["regularized", "select_drop", "custom"] {
            let path = shared(&format!("policies/{policy}.rhai"));
            let trial = &shipped(path.to_str().unwrap(), on(&table)).trials[0];
            assert!(trial.evals == 1000 && trial.best.as_ref().unwrap().validation.unwrap() > 0.9);
            assert!(policy != "select_drop" || trial.unique == 1000);
        }
    }
}

#[test]
fn a_result_without_its_fitness_joins_no_population() {
    for join in ["population() + m", "let p = population(); p += m", "population([m])"] {
        let script = format!("fitness(|m| {{ {join}; 1 }}); evaluate(sample());");
        fails(&script, &["before it has its fitness"]);
    }
}

#[test]
fn the_cache_and_recommend_find_a_cells_latest_result_at_each_fidelity() {
    let script = "let c = sample();
        for epochs in [4, 36, 4, 12, 12, 4] { evaluate(c, #{ epochs: epochs }); }
        let found = [4, 12, 36].map(|epochs| evaluate(c, #{ epochs: epochs, cached: true }).index);
        check(found == [5, 4, 1] && history().len() == 6);
        check(c in history().oldest(1) && !(c in evaluate(mutate([c]))));
        recommend(c);";
    let best = run_with(script, on(SURROGATE)).trials.remove(0).best.unwrap();
    assert_eq!(best.fidelity.unwrap().epochs, Some(36));
}

#[test]
fn a_batch_of_children_that_falls_short_is_noted() {
    let script = "let pop = evaluate(sample(15623)); mutate(pop.best(4), #{ unseen: true });";
    let results = run_with(script, nasrhai::Options { evals: Some(20_000), ..Default::default() });
    assert_eq!(results.trials[0].notes, ["`mutate` was asked for 4 cells, and only 2 were there"]);
}
