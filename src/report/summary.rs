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
    let Results { script, benchmark, source, noise, trials, .. } = results;
    let mut rows = Vec::new();
    let params: Vec<String> =
        results.params.iter().map(|(name, value)| format!("{name}={value}")).collect();
    if !params.is_empty() {
        rows.push(("parameters", params.join(" ")));
    }
    if results.used_test {
        rows.push(("warning", "the script could see test accuracy (--allow-test)".into()));
    }
    rows.extend(spending(trials));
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
    let mut text = format!("{script} on {benchmark} ({source}; noise: {noise}; {seeds})\n\n");
    text.extend(rows.into_iter().map(|(label, value)| format!("  {label:<12} {value}\n")));

    // By the fitness that the searches saw: picking by the table's means would be a free search.
    let answers = trials.iter().filter_map(|trial| Some((trial.seed, trial.best.as_ref()?)));
    let fittest =
        answers.reduce(|best, next| if next.1.fitness > best.1.fitness { next } else { best });
    if let Some((seed, answer)) = fittest {
        let whose = if trials.len() > 1 {
            format!(" (the fittest answer, from seed {seed})")
        } else {
            String::new()
        };
        text += &format!("\n  {:<12} {}{whose}\n\n", "best cell", answer.cell);
        text.extend(draw(&answer.diagram).into_iter().map(|line| format!("  {:<12} {line}\n", "")));
    }
    text
}

fn spending(trials: &[Trial]) -> Vec<(&'static str, String)> {
    let typical =
        |of: fn(&Trial) -> Option<f64>| mean(&trials.iter().map(of).collect::<Option<Vec<_>>>()?);
    let whole = |of| count(typical(of).unwrap_or_default().round() as usize);
    let each = if trials.len() > 1 { ", on average" } else { "" };
    let (evals, unique) =
        (whole(|trial| Some(trial.evals as f64)), whole(|trial| Some(trial.unique as f64)));
    let mut rows = vec![("evaluations", format!("{evals}, of {unique} unique cells{each}"))];
    rows.extend(
        typical(|trial| trial.cost)
            .map(|cost| ("training", format!("{}, simulated{each}", duration(cost)))),
    );

    let mut endings = BTreeMap::new();
    for trial in trials {
        let reason = match trial.stop.reason {
            Ending::Evals => "the evaluations were spent",
            Ending::Time => "the training time was spent",
            Ending::Exhausted => "no new cell was left",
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
            return vec![("answer", "none: the script evaluated nothing".into())];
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
    for (label, values) in accuracies {
        rows.extend(
            estimate(&values, 3).map(|accuracy| {
                (label, format!("{accuracy}%, the {predicted}mean at full training"))
            }),
        );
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
    if answers.len() > 1 {
        rows.push(("", "± is the 95% interval of the mean over the trials".into()));
    }
    rows
}
