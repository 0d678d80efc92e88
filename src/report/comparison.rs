//! Variants side by side: what each achieved, and which differences are more than chance.

use std::collections::BTreeSet;

use serde::Serialize;

use super::interval::Estimate;
use super::labels::{Grid, Label};
use super::measure::Measure;
use super::plane::Plane;
use super::significance::{LEVEL, holm, paired_p};
use super::trials::{answers, is_unfinished, provenance, typical};
use super::units::printable;
use super::variant::Variant;
use crate::Result;
use crate::search::Results;
use crate::search::statistics::median;

/// The statistics of some runs on one benchmark. `Display` gives them as text for a terminal.
pub struct Comparison {
    pub(super) variants: Vec<Variant>,
    pub(super) labels: Vec<Label>,
    /// What is compared.
    pub measure: Measure,
    /// One for each run, in their order.
    pub standings: Vec<Standing>,
    /// Every two runs. There are none if the measure does not mean the same in all.
    pub pairs: Vec<Pair>,
    /// One for each script that was swept over just two parameters, both numbers.
    pub planes: Vec<Plane>,
    /// What a reader must know before trusting the rest.
    pub warnings: Vec<String>,
    /// The runs' indices: from the highest mean down, if they can be compared.
    pub(super) order: Vec<usize>,
}

/// One variant's trials, summed up.
#[derive(Debug, Clone, Serialize)]
pub struct Standing {
    /// The number of trials that have the measure.
    pub trials: usize,
    /// The measure.
    pub measure: Option<Estimate>,
    /// The answers' validation accuracy.
    pub validation: Option<Estimate>,
    /// Their test accuracy.
    pub test: Option<Estimate>,
    /// Their median regret.
    pub median_regret: Option<f64>,
    /// The mean number of evaluations.
    pub evals: Option<f64>,
    /// The mean number of distinct cells among them.
    pub unique: Option<f64>,
    /// The mean training time, in seconds.
    pub cost: Option<f64>,
}

/// The test of one variant against another, trial by trial.
#[derive(Debug, Clone, Serialize)]
pub struct Pair {
    /// The index of the variant with the higher mean.
    pub first: usize,
    /// The index of the other.
    pub second: usize,
    /// The number of trials in which both have the measure.
    pub trials: usize,
    /// The first's measure less the second's. Its interval is not corrected for other pairs.
    pub difference: Option<Estimate>,
    /// The two-sided p-value of the paired t-test, from two trials on.
    pub p: Option<f64>,
    /// That p-value after Holm's correction for all pairs.
    pub adjusted_p: Option<f64>,
    /// Whether `adjusted_p` is below 0.05.
    pub differs: bool,
}

impl Comparison {
    /// Compares runs by `measure`, or by validation accuracy, or failing that by fitness. Trials are
    /// paired by their position.
    pub fn new(runs: &[Results], measure: Option<Measure>) -> Result<Self> {
        let comparison = Self::of(Variant::all(runs), measure.clone())?;
        let Some(measure) = measure else { return Ok(comparison) };
        if let Some(lacking) = comparison.standings.iter().position(|found| found.trials == 0) {
            let label = &comparison.labels[lacking].text;
            return Err(error!("{label} gives no `{measure}` to compare").hint(measure.needs()));
        }
        let objectives = BTreeSet::from_iter(comparison.variants.iter().map(Variant::objectives));
        if measure == Measure::Hypervolume && objectives.len() > 1 {
            return Err(error!("hypervolumes cannot be compared, as the objectives differ")
                .hint("give all the same with --objectives"));
        }
        match obstacle(&comparison.variants, &measure) {
            Some(cause) => Err(error!("fitness cannot be compared: {cause}").hint(INSTEAD)),
            None => Ok(comparison),
        }
    }

    pub(super) fn of(variants: Vec<Variant>, measure: Option<Measure>) -> Result<Self> {
        let origins = Vec::from_iter(variants.iter().map(|variant| origin(&variant.results)));
        let Some(first) = origins.first() else { bail!("there are no results to report") };
        if let Some(other) = origins.iter().find(|&other| other != first) {
            bail!("results on {first} cannot be compared with results on {other}");
        }
        let measure = measure.unwrap_or_else(|| Measure::usual(&variants));
        let standings = Vec::from_iter(variants.iter().map(|each| Standing::of(each, &measure)));
        let labels = Label::all(&variants);
        let mut order = Vec::from_iter(0..variants.len());
        let (mut pairs, mut planes) = Default::default();
        if obstacle(&variants, &measure).is_none() {
            let height = |at: usize| standings[at].measure.map_or(f64::MIN, |found| found.mean);
            order.sort_by(|&a, &b| height(b).total_cmp(&height(a)));
            let values = Vec::from_iter(variants.iter().map(|variant| measure.of(variant)));
            let grids = Grid::by_script(&labels);
            planes = grids.iter().filter_map(|grid| Plane::fit(grid, &labels, &values)).collect();
            pairs = test_pairs(&order, &values);
        }
        let warnings = warnings(&variants, &labels, &measure);
        Ok(Self { variants, labels, measure, standings, pairs, planes, warnings, order })
    }

    /// Any of the runs, for what they all share.
    pub(super) fn shared(&self) -> &Results {
        &self.variants[0].results
    }

    /// Where the numbers come from.
    pub(super) fn origin(&self) -> String {
        origin(self.shared())
    }

    /// Everything, with each variant's trials: what `compare --json` prints.
    pub fn json(&self) -> impl Serialize {
        let Results { benchmark, source, noise, used_test, .. } = self.shared();
        let each = self.variants.iter().zip(&self.labels).zip(&self.standings);
        let variants = each.map(|((variant, label), summary)| {
            let mut entry = serde_json::json!(variant.results);
            entry["label"] = label.text.as_str().into();
            entry["summary"] = serde_json::json!(summary);
            entry
        });
        serde_json::json!({
            "benchmark": benchmark, "source": source, "noise": noise, "used_test": used_test,
            "measure": self.measure, "level": LEVEL, "verdict": self.verdict(),
            "warnings": self.warnings, "pairs": self.pairs, "planes": self.planes,
            "variants": Vec::from_iter(variants),
        })
    }
}

const INSTEAD: &str =
    "`record` a number that means the same in every variant, and pass --measure record:NAME";

fn origin(results @ Results { benchmark, used_test, .. }: &Results) -> String {
    let test = if *used_test { "; --allow-test" } else { "" };
    printable(&format!("{benchmark} ({}{test})", provenance(results)))
}

/// Why the measure may not mean the same in every variant.
fn obstacle(variants: &[Variant], measure: &Measure) -> Option<&'static str> {
    if *measure != Measure::Fitness || variants.len() == 1 {
        return None;
    }
    // Even one script's function may depend on a swept parameter.
    if variants.iter().any(|variant| variant.custom_fitness) {
        return Some("a script sets its own, so it may differ between variants");
    }
    let answers = variants.iter().flat_map(|variant| answers(&variant.results));
    let fidelities = BTreeSet::from_iter(answers.filter_map(|best| Some(best.fidelity?.rank())));
    (fidelities.len() > 1).then_some("the answers were trained for different lengths")
}

fn warnings(variants: &[Variant], labels: &[Label], measure: &Measure) -> Vec<String> {
    let mut warnings = Vec::new();
    let first = &variants[0].results;
    if first.used_test {
        warnings.push("Scripts could see test accuracy (--allow-test).".into());
    }
    if variants.iter().any(|variant| is_unfinished(&variant.results)) {
        warnings.push("The run is unfinished: these are its results so far.".into());
    }
    if variants.iter().any(|variant| variant.results.budget != first.budget) {
        warnings.push("The variants' budgets differ; --evals or --time gives all the same.".into());
    }
    if let Some(cause) = obstacle(variants, measure) {
        warnings.push(format!("Fitness is not compared: {cause}. To compare, {INSTEAD}."));
    }
    let lacking = variants.iter().zip(labels).filter_map(|(variant, label)| {
        let count = variant.results.trials.len() - measure.found(variant).len();
        (count > 0).then(|| format!("{count} of {}", label.text))
    });
    let lacking = Vec::from_iter(lacking);
    if !lacking.is_empty() {
        let more = if lacking.len() > 3 { ", and more" } else { "" };
        let named = lacking[..lacking.len().min(3)].join(", ");
        warnings.push(printable(&format!("Trials without {measure} are left out: {named}{more}.")));
    }
    warnings
}

fn test_pairs(order: &[usize], values: &[Vec<Option<f64>>]) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for (rank, &first) in order.iter().enumerate() {
        for &second in &order[rank + 1..] {
            let both = values[first].iter().zip(&values[second]);
            let gaps = Vec::from_iter(both.filter_map(|(&a, &b)| Some(a? - b?)));
            let (trials, difference, p) = (gaps.len(), Estimate::of(&gaps), paired_p(&gaps));
            pairs.push(Pair {
                first,
                second,
                trials,
                difference,
                p,
                adjusted_p: p,
                differs: false,
            });
        }
    }
    let adjusted = holm(&Vec::from_iter(pairs.iter().map(|pair| pair.p)));
    for (pair, p) in pairs.iter_mut().zip(adjusted) {
        (pair.adjusted_p, pair.differs) = (p, p.is_some_and(|p| p < LEVEL));
    }
    pairs
}

impl Standing {
    fn of(variant: &Variant, measure: &Measure) -> Self {
        let results = &variant.results;
        let values = measure.found(variant);
        Self {
            trials: values.len(),
            measure: Estimate::of(&values),
            validation: Estimate::of(&Measure::Validation.found(variant)),
            test: Estimate::of(&Measure::Test.found(variant)),
            median_regret: median(&mut Vec::from_iter(answers(results).flat_map(|at| at.regret))),
            evals: typical(results, |trial| Some(trial.evals as f64)),
            unique: typical(results, |trial| Some(trial.unique as f64)),
            cost: typical(results, |trial| trial.cost),
        }
    }
}
