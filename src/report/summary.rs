//! The few lines that end a run.

use std::collections::{BTreeMap, BTreeSet};

use super::drawing::draw;
use super::interval::Estimate;
use super::measure::predicted;
use super::trials::{answers, notes, provenance, typical};
use super::units::{count, duration, printable, significant};
use crate::search::statistics::{mean, median};
use crate::search::{Answer, Ending, Results};

/// A label, and what stands beside it.
type Row = (&'static str, String);

/// What was run, what it cost and what it found, with the best cell drawn.
pub fn summary(results: &Results) -> String {
    let Results { script, benchmark, trials, .. } = results;
    let mut rows = Vec::new();
    let params = results.params.iter().map(|(name, value)| format!("{name}={value}"));
    if !results.params.is_empty() {
        rows.push(("parameters", Vec::from_iter(params).join(" ")));
    }
    if results.used_test {
        rows.push(("warning", "the script could see test accuracy (--allow-test)".into()));
    }
    rows.extend(spending(results));
    rows.extend(endings(results));
    rows.extend(findings(results));
    rows.extend(notes(trials).into_iter().map(|note| ("note", note)));

    let seeds = match &trials[..] {
        [first, .., last] => {
            format!("{} trials, seeds {} to {}", count(trials.len()), first.seed, last.seed)
        }
        _ => trials.iter().map(|only| format!("seed {}", only.seed)).collect(),
    };
    let heading = format!("{script} on {benchmark} ({}; {seeds})", provenance(results));
    let mut blocks = vec![rows];
    if let Some((seed, answer)) = results.fittest() {
        let whose = (trials.len() > 1).then(|| format!(" (the fittest answer, from seed {seed})"));
        blocks.push(vec![("best cell", format!("{}{}", answer.cell, whose.unwrap_or_default()))]);
        blocks.extend(answer.files.iter().map(|files| vec![("its files", files.clone())]));
        blocks.push(draw(&answer.diagram).into_iter().map(|line| ("", line)).collect());
    }
    let line = |(label, value): &Row| format!("  {label:<12} {}\n", printable(value));
    let blocks = blocks.iter().map(|rows| String::from_iter(rows.iter().map(line)));
    format!("{}\n\n{}", printable(&heading), Vec::from_iter(blocks).join("\n"))
}

fn spending(results @ Results { trials, noise, .. }: &Results) -> Vec<Row> {
    let simulated = if noise.is_some() { ", simulated" } else { "" };
    let each = if trials.len() > 1 { ", on average" } else { "" };
    let whole = |of| count(typical(results, of).unwrap_or_default().round() as usize);
    let evals = whole(|trial| Some(trial.evals as f64));
    let unique = whole(|trial| Some(trial.unique as f64));
    let mut rows = vec![("evaluations", format!("{evals}, of {unique} unique cells{each}"))];
    if let Some(cost) = typical(results, |trial| trial.cost) {
        rows.push(("training", format!("{}{simulated}{each}", duration(cost))));
    }
    if trials.iter().any(|trial| trial.failed > 0) {
        let failed = whole(|trial| Some(trial.failed as f64));
        rows.push(("failed", format!("{failed} of them{each}")));
    }
    rows
}

fn endings(Results { trials, .. }: &Results) -> Vec<Row> {
    let mut endings = BTreeMap::new();
    for trial in trials {
        let reason = match trial.stop.reason {
            Ending::Evals => "the evaluations were spent",
            Ending::Time => "the training time was spent",
            Ending::Exhausted => "no new cell was left",
            Ending::Unfinished => "not yet: the run is unfinished",
            Ending::Script => "the script came to its end",
        };
        *endings.entry((reason, &trial.stop.at)).or_insert(0) += 1;
    }
    let rows = endings.into_iter().map(|((reason, at), times)| {
        let at = at.as_ref().map(|at| format!(", at {at}")).unwrap_or_default();
        let share = (times < trials.len()).then(|| format!(" ({times} of the trials)"));
        ("ended", format!("{reason}{at}{}", share.unwrap_or_default()))
    });
    rows.collect()
}

/// The mean with its interval, to so many decimals.
fn estimate(values: &[f64], decimals: usize) -> Option<String> {
    Estimate::of(values).map(|found| found.show(|number| format!("{number:.decimals$}")))
}

fn findings(results: &Results) -> Vec<Row> {
    let answers = Vec::from_iter(answers(results));
    if answers.is_empty() {
        let none = "none: the script evaluated nothing, or nothing that worked";
        return vec![("answer", none.into())];
    }
    let mut rows = Vec::new();
    if let missing @ 1.. = results.trials.len() - answers.len() {
        let note = format!("{missing} of the trials evaluated nothing, and are left out below");
        rows.push(("note", note));
    }
    rows.extend(quality(results, &answers));
    rows.extend(fronts(results));
    if answers.len() > 1 {
        rows.push(("", "± is the 95% interval of the mean over the trials".into()));
    }
    rows
}

/// How good the answers are. There is at least one.
fn quality(results: &Results, answers: &[&Answer]) -> Vec<Row> {
    let (on_table, predicted) = (results.noise.is_some(), predicted(results.source));
    let percentages = |of: fn(&Answer) -> Option<f64>| {
        Vec::from_iter(answers.iter().filter_map(|answer| Some(of(answer)? * 100.0)))
    };
    let mut rows = Vec::new();
    if let Some(fitness) = estimate(&Vec::from_iter(answers.iter().flat_map(|it| it.fitness)), 5) {
        let fidelities = answers.iter().filter_map(|answer| Some(answer.fidelity?.to_string()));
        let fidelities = Vec::from_iter(BTreeSet::from_iter(fidelities)).join(" or ");
        rows.push(("fitness", format!("{fitness}, as the search saw it at {fidelities}")));
    }
    let accuracies =
        [("validation", percentages(|it| it.validation)), ("test", percentages(|it| it.test))];
    for (label, values) in accuracies {
        if on_table && let Some(accuracy) = estimate(&values, 3) {
            rows.push((label, format!("{accuracy}%, the {predicted}mean at full training")));
        }
    }
    if !on_table || answers[0].validation.is_none() {
        let metrics = answers[0].metrics.keys().map(|name| {
            let values =
                Vec::from_iter(answers.iter().flat_map(|it| it.metrics.get(name)).copied());
            format!("{name}={}", mean(&values).map(significant).unwrap_or_default())
        });
        let what = match on_table {
            true => "means at full training",
            false => "from the training that won, so on the lucky side",
        };
        rows.push(("metrics", format!("{} ({what})", Vec::from_iter(metrics).join(" "))));
    }
    let mut regrets = percentages(|answer| answer.regret);
    if let Some(regret) = estimate(&regrets, 3) {
        let middle = median(&mut regrets).filter(|_| answers.len() > 1);
        let middle = middle.map(|middle| format!(" (median {middle:.3})")).unwrap_or_default();
        rows.push(("regret", format!("{regret} {predicted}points below the table's best{middle}")));
    }
    rows
}

fn fronts(Results { trials, true_front, source, .. }: &Results) -> Vec<Row> {
    let mut rows = Vec::new();
    let fronts = Vec::from_iter(trials.iter().filter_map(|trial| trial.front.as_ref()));
    if let Some(size) = mean(&Vec::from_iter(fronts.iter().map(|front| front.cells.len() as f64))) {
        let each = if fronts.len() > 1 { " on average" } else { "" };
        let truth = true_front.as_ref().map(|truth| count(truth.front.cells.len()));
        let truth = truth.map(|size| format!("; the true front has {size}")).unwrap_or_default();
        let objectives = fronts[0].objectives.join(", ");
        rows.push(("front", format!("{size:.0} cells{each}, by {objectives}{truth}")));
    }
    let shares = trials.iter().filter_map(|trial| Some(100.0 * trial.hypervolume?));
    if let Some(share) = estimate(&Vec::from_iter(shares), 3) {
        rows.push(("hypervolume", format!("{share}% of the {}true front's", predicted(*source))));
    }
    rows
}
