//! The few lines that end a run.

use std::collections::{BTreeMap, BTreeSet};

use super::drawing::draw;
use super::interval::mean_interval;
use super::units::{count, duration};
use crate::evaluator::Source;
use crate::search::statistics::{mean, median};
use crate::search::{Answer, Ending, Results, Trial};

/// What was run, what it cost and what it found, with the best cell drawn.
pub fn summary(results: &Results) -> String {
    let Results { script, trials, .. } = results;
    let mut rows = Vec::new();
    let params: Vec<String> =
        results.params.iter().map(|(name, value)| format!("{name}={value}")).collect();
    if !params.is_empty() {
        rows.push(("parameters", params.join(" ")));
    }
    if results.used_test {
        rows.push(("warning", "the script could see test accuracy (--allow-test)".into()));
    }
    rows.extend(spending(results));
    rows.extend(findings(results));
    rows.extend(
        BTreeSet::from_iter(trials.iter().flat_map(|trial| &trial.notes))
            .into_iter()
            .take(5)
            .map(|note| ("note", note.clone())),
    );

    let seeds = match &trials[..] {
        [first, .., last] => {
            format!("{} trials, seeds {} to {}", count(trials.len()), first.seed, last.seed)
        }
        _ => trials.iter().map(|only| format!("seed {}", only.seed)).collect(),
    };
    let mut text =
        format!("{script} on {} ({}; {seeds})\n\n", results.benchmark, provenance(results));
    text.extend(rows.into_iter().map(|(label, value)| format!("  {label:<12} {value}\n")));

    if let Some((seed, answer)) = results.fittest() {
        let whose = if trials.len() > 1 {
            format!(" (the fittest answer, from seed {seed})")
        } else {
            String::new()
        };
        text += &format!("\n  {:<12} {}{whose}\n\n", "best cell", answer.cell);
        text.extend(answer.files.iter().map(|files| format!("  {:<12} {files}\n\n", "its files")));
        text.extend(draw(&answer.diagram).into_iter().map(|line| format!("  {:<12} {line}\n", "")));
    }
    text
}

/// Where a run's numbers come from.
pub(super) fn provenance(Results { source, noise, .. }: &Results) -> String {
    noise.map_or(format!("{source} by real training"), |noise| format!("{source}; noise: {noise}"))
}

fn spending(Results { trials, noise, .. }: &Results) -> Vec<(&'static str, String)> {
    let simulated = if noise.is_some() { ", simulated" } else { "" };
    let typical =
        |of: fn(&Trial) -> Option<f64>| mean(&trials.iter().map(of).collect::<Option<Vec<_>>>()?);
    let whole = |of| count(typical(of).unwrap_or_default().round() as usize);
    let each = if trials.len() > 1 { ", on average" } else { "" };
    let (evals, unique) =
        (whole(|trial| Some(trial.evals as f64)), whole(|trial| Some(trial.unique as f64)));
    let mut rows = vec![("evaluations", format!("{evals}, of {unique} unique cells{each}"))];
    rows.extend(
        typical(|trial| trial.cost)
            .map(|cost| ("training", format!("{}{simulated}{each}", duration(cost)))),
    );

    if trials.iter().any(|trial| trial.failed > 0) {
        rows.push((
            "failed",
            format!("{} of them{each}", whole(|trial| Some(trial.failed as f64))),
        ));
    }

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
    for ((reason, at), times) in endings {
        let at = at.as_ref().map(|at| format!(", at {at}")).unwrap_or_default();
        let share =
            if times < trials.len() { format!(" ({times} of the trials)") } else { String::new() };
        rows.push(("ended", format!("{reason}{at}{share}")));
    }
    rows
}

fn findings(results: &Results) -> Vec<(&'static str, String)> {
    let answers: Vec<&Answer> =
        results.trials.iter().filter_map(|trial| trial.best.as_ref()).collect();
    let mut rows = Vec::new();
    match results.trials.len() - answers.len() {
        0 => {}
        _ if answers.is_empty() => {
            return vec![(
                "answer",
                "none: the script evaluated nothing, or nothing that worked".into(),
            )];
        }
        missing => rows.push((
            "note",
            format!("{missing} of the trials evaluated nothing, and are left out below"),
        )),
    }
    let values = |of: fn(&Answer) -> Option<f64>, scale: f64| {
        Vec::from_iter(answers.iter().filter_map(|answer| Some(of(answer)? * scale)))
    };
    let estimate = |values: &[f64], digits: usize| {
        mean_interval(values).map(|(mean, margin)| match margin {
            Some(margin) => format!("{mean:.digits$} ± {margin:.digits$}"),
            None => format!("{mean:.digits$}"),
        })
    };
    let fidelities =
        BTreeSet::from_iter(answers.iter().filter_map(|answer| Some(answer.fidelity?.to_string())));
    let fidelities = Vec::from_iter(fidelities).join(" or ");
    let predicted = if results.source == Source::Predicted { "predicted " } else { "" };
    let fitness = estimate(&values(|answer| answer.fitness, 1.0), 5);
    rows.extend(
        fitness
            .map(|fitness| ("fitness", format!("{fitness}, as the search saw it at {fidelities}"))),
    );
    let accuracies = [
        ("validation", values(|answer| answer.validation, 100.0)),
        ("test", values(|answer| answer.test, 100.0)),
    ];
    for (label, values) in accuracies.into_iter().filter(|_| results.noise.is_some()) {
        rows.extend(
            estimate(&values, 3).map(|accuracy| {
                (label, format!("{accuracy}%, the {predicted}mean at full training"))
            }),
        );
    }
    if results.noise.is_none() || answers[0].validation.is_none() {
        let names = answers[0].metrics.keys().map(|name| {
            let values = Vec::from_iter(
                answers.iter().filter_map(|answer| answer.metrics.get(name).copied()),
            );
            format!("{name}={}", mean(&values).map(significant).unwrap_or_default())
        });
        let what = if results.noise.is_some() {
            "means at full training"
        } else {
            "from the training that won, so on the lucky side"
        };
        rows.push(("metrics", format!("{} ({what})", Vec::from_iter(names).join(" "))));
    }
    let mut regrets = values(|answer| answer.regret, 100.0);
    if let Some(regret) = estimate(&regrets, 3) {
        let middle = median(&mut regrets)
            .filter(|_| answers.len() > 1)
            .map(|middle| format!(" (median {middle:.3})"));
        rows.push((
            "regret",
            format!(
                "{regret} {predicted}points below the table's best{}",
                middle.unwrap_or_default()
            ),
        ));
    }
    let fronts = Vec::from_iter(results.trials.iter().filter_map(|trial| trial.front.as_ref()));
    if let Some(size) = mean(&Vec::from_iter(fronts.iter().map(|front| front.cells.len() as f64))) {
        let each = if fronts.len() > 1 { " on average" } else { "" };
        let truth = results.true_front.as_ref();
        let truth = truth.map(|it| format!("; the true front has {}", count(it.front.cells.len())));
        let (objectives, truth) = (fronts[0].objectives.join(", "), truth.unwrap_or_default());
        rows.push(("front", format!("{size:.0} cells{each}, by {objectives}{truth}")));
    }
    let shares = results.trials.iter().filter_map(|trial| Some(100.0 * trial.hypervolume?));
    if let Some(share) = estimate(&Vec::from_iter(shares), 3) {
        rows.push(("hypervolume", format!("{share}% of the {predicted}true front's")));
    }
    if answers.len() > 1 {
        rows.push(("", "± is the 95% interval of the mean over the trials".into()));
    }
    rows
}

/// A count as it is, and any other number to five significant digits.
pub(super) fn significant(number: f64) -> String {
    let rounded: f64 = if number.fract() == 0.0 && number.abs() < 1e9 {
        number
    } else {
        format!("{number:.4e}").parse().unwrap_or(number)
    };
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}
