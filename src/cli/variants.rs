//! What `compare` runs: each script with every combination of the swept values that it reads.

use std::collections::BTreeSet;
use std::sync::Arc;

use nasrhai::{Benchmark, Error, Options, Result, Run, Script, Silent};

use super::flags::assignment;

const MAX_VARIANTS: usize = 100;

#[derive(Clone)]
pub struct Sweep {
    name: String,
    values: Vec<String>,
}

impl Sweep {
    /// Reads `name=a,b,c`. A comma within brackets belongs to an array.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (name, list) = assignment(text).map_err(|_| "write it as NAME=A,B,C")?;
        let mut depth = 0;
        let separates = |c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            c == ',' && depth <= 0
        };
        let values = Vec::from_iter(list.split(separates).map(|value| value.trim().to_owned()));
        let mut seen = BTreeSet::new();
        match values.iter().find(|&value| value.is_empty() || !seen.insert(value)) {
            Some(value) if value.is_empty() => Err("one of its values is empty".into()),
            Some(value) => Err(format!("it has the value `{value}` twice")),
            None => Ok(Self { name, values }),
        }
    }
}

pub struct Variant {
    /// The script and the swept values, for errors.
    pub name: String,
    pub run: Run,
}

/// At least two variants, all on one open benchmark.
pub fn plan(scripts: &[Script], sweeps: &[Sweep], options: &Options) -> Result<Vec<Variant>> {
    let mut given = BTreeSet::from_iter(options.params.keys());
    if let Some(Sweep { name, .. }) = sweeps.iter().find(|sweep| !given.insert(&sweep.name)) {
        return Err(Error::new(format!(
            "the parameter `{name}` is swept, and given a second time"
        )));
    }
    let named = options.on.as_deref().map(Benchmark::open).transpose()?.map(Arc::new);
    let prepare = |script: &Script, options| match &named {
        Some(benchmark) => Run::on(benchmark.clone(), script.clone(), options),
        None => Run::new(script.clone(), options),
    };
    let bare = Options { params: [].into(), trials: 1, ..options.clone() };
    let reads = parameters(scripts, &given, |script| prepare(script, bare.clone()))?;
    let own = |at: usize| Vec::from_iter(sweeps.iter().filter(|it| reads[at].contains(&it.name)));
    let product =
        |at| own(at).iter().map(|sweep| sweep.values.len()).fold(1, usize::saturating_mul);
    check_count((0..scripts.len()).map(product).fold(0, usize::saturating_add))?;

    let mut variants: Vec<Variant> = Vec::new();
    for (at, script) in scripts.iter().enumerate() {
        for swept in combinations(&own(at)) {
            let settings = swept.iter().map(|(name, value)| format!(" {name}={value}"));
            let name = script.name().to_owned() + String::from_iter(settings).as_str();
            let mut options = options.clone();
            options.params.retain(|name, _| reads[at].contains(name));
            options.params.extend(swept);
            let mut run = prepare(script, options.clone()).map_err(|error| error.within(&name))?;
            if let Some(first) = variants.first() {
                check_equal_terms(first, &name, &run, scripts.len() > 1)?;
                run = Run::on(first.run.benchmark().clone(), script.clone(), options)?;
            }
            variants.push(Variant { name, run });
        }
    }
    Ok(variants)
}

/// The names that each script reads. Each of the `given` ones must be among them.
fn parameters(
    scripts: &[Script],
    given: &BTreeSet<&String>,
    bare: impl Fn(&Script) -> Result<Run>,
) -> Result<Vec<BTreeSet<String>>> {
    // A script that computes its names shows them only by running, which on a table costs little.
    let names = |script: &Script| match script.params() {
        Some(names) => Ok(names.clone()),
        None if given.is_empty() || scripts.len() == 1 => Ok(BTreeSet::new()),
        None => match bare(script)? {
            run if run.benchmark().table().is_none() => Ok(BTreeSet::new()),
            run => Ok(run.execute(Arc::new(Silent))?.params.into_keys().collect()),
        },
    };
    let mut reads: Vec<BTreeSet<String>> = scripts.iter().map(names).collect::<Result<_>>()?;
    let known = BTreeSet::from_iter(reads.iter().flatten().cloned());
    for &name in given.iter().filter(|&&name| !known.contains(name)) {
        if scripts.iter().all(|script| script.params().is_some()) {
            return Err(Error::unknown("parameter", name, &known));
        }
        // Such a script may read more under other settings. If it does not, its run says so.
        let open = reads.iter_mut().zip(scripts).filter(|(_, script)| script.params().is_none());
        open.for_each(|(names, _)| _ = names.insert(name.clone()));
    }
    Ok(reads)
}

fn check_count(count: usize) -> Result<()> {
    match count {
        ..2 => Err(Error::new("there is only one variant, so nothing to compare it with")
            .hint("name another script, add --sweep NAME=A,B, or use `nasrhai run`")),
        2..=MAX_VARIANTS => Ok(()),
        _ => Err(Error::new(format!("{count} variants are more than the limit of {MAX_VARIANTS}"))
            .hint("sweep fewer values, or fix some with --set")),
    }
}

/// Every choice of one value from each sweep. The last sweep changes fastest.
fn combinations(sweeps: &[&Sweep]) -> Vec<Vec<(String, String)>> {
    sweeps.iter().fold(vec![Vec::new()], |so_far, Sweep { name, values }| {
        let extended = so_far.iter().flat_map(|chosen| {
            values.iter().map(move |value| [chosen, &[(name.clone(), value.clone())][..]].concat())
        });
        extended.collect()
    })
}

/// One script's sweep may be meant to change its budget, so that gets a warning in the results.
fn check_equal_terms(first: &Variant, name: &str, run: &Run, several_scripts: bool) -> Result<()> {
    let (ours, theirs) = (first.run.benchmark().name(), run.benchmark().name());
    if ours != theirs {
        return Err(Error::new(format!("{} runs on {ours}, but {name} on {theirs}", first.name))
            .hint("choose one benchmark for all with --on"));
    }
    if several_scripts && first.run.budget() != run.budget() {
        let [ours, theirs] = [&first.run, run].map(|run| nasrhai::report::budget(run.budget()));
        return Err(Error::new(format!("{} has {ours}, but {name} has {theirs}", first.name))
            .hint("give all the same budget with --evals or --time"));
    }
    Ok(())
}
