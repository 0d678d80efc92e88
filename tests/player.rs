//! The reel that the report's player shows. tests/python/test_player.py plays it in a browser.

mod common;

use common::*;
use nasrhai::Options;
use nasrhai::search::{Pace, Reel};

fn traced(evals: u64, room: usize) -> Options {
    Options { trace: true, traced_evaluations: room, evals: Some(evals), ..Options::default() }
}

/// The first trial's reel, and what the script printed.
fn reel(script: &str, options: Options) -> (Reel, Vec<String>) {
    let (mut results, lines) = try_run(script, options).unwrap();
    (*results.trials.remove(0).trace.unwrap().reel.unwrap(), lines)
}

fn members(reel: &Reel, step: usize) -> Vec<u32> {
    let stays = reel
        .stays
        .iter()
        .filter(|[_, first, length]| (*first..first + length).contains(&(step as u32)));
    let mut members = Vec::from_iter(stays.map(|stay| stay[0]));
    members.sort_unstable();
    members
}

#[test]
fn each_step_has_the_members_and_the_diversity_that_the_script_saw() {
    // Members come back, stand twice, and are dropped as soon as they are made.
    let script = r#"
        let pop = evaluate(sample(6));
        loop {
            generation(pop);
            let indices = pop.map(|x| x.index);
            indices.sort();
            let differing = 0.0;
            for a in pop { for b in pop { for gene in 0..6 {
                if a.genes[gene] != b.genes[gene] { differing += 1.0; }
            } } }
            print(`[${indices}, ${pop.distinct().len() / 6.0}, ${differing / 180.0}]`);
            pop.add(evaluate(crossover(pop.random(), pop.random())));
            pop.add(history().random(2));
            pop.drop(pop.random(3));
        }"#;
    let (reel, lines) = reel(script, traced(80, 1_000));
    assert_eq!((reel.pace, reel.evals.len(), reel.cut), (Pace::Generation, lines.len(), false));
    for (step, line) in lines.iter().enumerate() {
        let (indices, distinct, distance): (Vec<u32>, f32, f32) =
            serde_json::from_str(line).unwrap();
        assert_eq!(members(&reel, step), indices);
        assert!((reel.distinct[step] - distinct).abs() < 6e-4, "{step}");
        assert!((reel.distance[step] - distance).abs() < 6e-4, "{step}");
    }
}

#[test]
fn what_follows_the_last_generation_is_a_closing_step() {
    let (reel, _) = reel("loop { generation(evaluate(sample(4))); }", traced(10, 100));
    assert_eq!((&reel.evals[..], reel.closing, reel.cut), (&[4, 8, 10][..], true, false));
    assert_eq!(members(&reel, 2), [4, 5, 6, 7, 8, 9]);
}

#[test]
fn without_generations_the_drops_are_followed() {
    let script = "let pop = evaluate(sample(3));
        loop { pop.add(evaluate(sample(2))); pop.drop(pop.oldest()); pop.drop(pop.oldest()); }";
    let (reel, _) = reel(script, traced(9, 100));
    assert_eq!((reel.pace, &reel.evals[..]), (Pace::Drop, &[5, 7, 9][..]));
    assert_eq!([0, 2].map(|step| members(&reel, step)), [[2, 3, 4], [6, 7, 8]]);
}

#[test]
fn without_a_population_to_follow_the_latest_evaluations_stand_in() {
    let early = "let pop = evaluate(sample(3)); generation(pop);
        for i in 0..2 { pop.add(evaluate(sample())); pop.drop(pop.worst()); }";
    for start in ["", early] {
        let (reel, _) = reel(&format!("{start} loop {{ evaluate(sample()); }}"), traced(70, 100));
        assert_eq!((reel.pace, reel.evals.len()), (Pace::Evaluation, 70));
        assert_eq!(members(&reel, 69), Vec::from_iter(20..70));
    }
}

#[test]
fn a_reel_has_what_the_search_saw_and_never_test_accuracy() {
    let script = r#"
        fitness(|m| -m.time);
        let brief = evaluate(sample(), #{ epochs: 4 });
        let full = evaluate(mutate(brief));
        recommend(brief);
        print(`[${brief.validation}, ${full.validation}]`);"#;
    let (reel, lines) = reel(script, Options { on: Some(SURROGATE.into()), ..traced(9, 100) });
    let names = Vec::from_iter(reel.measures.iter().map(|it| (&it.name[..], it.free)));
    assert_eq!(names, [("validation", false), ("time", false), ("params", true)]);
    let seen: [f64; 2] = serde_json::from_str(&lines[0]).unwrap();
    for (kept, seen) in reel.measures[0].values.iter().zip(seen) {
        assert!((kept.unwrap() - seen).abs() < 1e-6);
    }
    assert_eq!((reel.fidelity, reel.parents), (vec![0, 3], vec![vec![], vec![0]]));
    assert_eq!(reel.answers, [(1, Some(0)), (2, Some(0))]);
    assert!(reel.fitness.unwrap()[1].unwrap() < 0.0);
}

#[test]
fn a_reel_ends_where_its_room_does() {
    let (long, _) = reel("loop { generation(evaluate(sample(4))); }", traced(100, 30));
    assert_eq!((long.evals.last(), long.cell.len(), long.cut), (Some(&28), 28, true));
    assert!(long.answers.iter().all(|answer| answer.0 <= 28));
    let idle = "let pop = evaluate(sample(4)); for i in 0..1000 { generation(pop); }";
    let (idle, _) = reel(idle, traced(100, 30));
    assert!(idle.cut && idle.evals.len() <= 150);
}

#[test]
fn a_stored_reel_opens() {
    let sandbox = Sandbox::new();
    sandbox.write("old/results.json", include_str!("stored/version-1-results-with-reel.json"));
    sandbox.ok("report old");
    assert_mentions(&sandbox.read("old/report.html"), &[r#"<section id="player""#]);
}

#[test]
fn the_page_says_what_it_leaves_out() {
    let results = run_with("loop { generation(evaluate(sample(4))); }", traced(100, 30));
    let sandbox = Sandbox::new();
    nasrhai::report::write(&sandbox.path(""), &[results], None).unwrap();
    let page = sandbox.read("report.html");
    let packed = page.split(r#"application/gzip">"#).nth(1).unwrap().split('<').next().unwrap();
    let zipped = base64_simd::STANDARD.decode_to_vec(packed).unwrap();
    let data = std::io::read_to_string(flate2::read::GzDecoder::new(&zipped[..])).unwrap();
    assert_mentions(
        &data,
        &["Too long to play whole: this is the first 28 of 100 evaluations, in 7 steps."],
    );
}

#[test]
fn only_the_first_trial_has_a_reel() {
    let results = run_with("evaluate(sample());", Options { trials: 2, ..traced(5, 100) });
    let has = results.trials.iter().map(|trial| trial.trace.as_ref().unwrap().reel.is_some());
    assert!(has.eq([true, false]));
}
