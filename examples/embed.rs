//! Embeds the engine, and gives its scripts a primitive written in Rust.
//!
//! `cargo run --release --example embed`

use std::sync::Arc;

use nasrhai::script::{Arguments, Extension};
use nasrhai::space::Cell;
use nasrhai::{Error, Options, Result, Run, Script, Silent};
use rand::seq::IndexedRandom;

const POLICY: &str = r#"
    // Gene pool recombination: the best so far all have a say in each child.
    evaluate(sample(20));
    loop {
        evaluate(mutate(gene_pool(history().best(5)), #{ unseen: true }));
    }
"#;

/// A cell that takes each gene from a random one of the cells given.
fn gene_pool(arguments: &mut Arguments) -> Result<Cell> {
    let donors = arguments.cells(0)?;
    // The trial's own random numbers, so that a seed still means one run.
    arguments.breed(|domain, random| {
        let space = domain.space();
        let draw = |gene| Some(space.get(donors.choose(random)?.cell.genome(), gene));
        let codes: Option<Vec<f64>> = (0..space.genes().len()).map(draw).collect();
        let codes = codes.ok_or_else(|| Error::new("`gene_pool` needs at least one cell"))?;
        Ok(Cell::new(space, space.assemble(codes)))
    })?
}

/// A script whose checks know `gene_pool`, and whose trials can call it.
fn load(text: &str) -> Result<Script> {
    let extensions = [Extension::new(&["gene_pool(pop)"], gene_pool)?];
    Script::from_text_with("policy.rhai", text, &extensions)
}

/// Over 50 trials of 100 evaluations on NAS-Bench-201.
fn mean_regret(script: Script) -> Result<f64> {
    let options = Options { evals: Some(100), trials: 50, ..Options::default() };
    let trials = Run::new(script, options)?.execute(Arc::new(Silent))?.trials;
    let regrets = trials.iter().filter_map(|trial| trial.best.as_ref()?.regret);
    Ok(regrets.sum::<f64>() / trials.len() as f64)
}

fn main() -> Result<()> {
    println!("mean regret with gene_pool:   {:.5}", mean_regret(load(POLICY)?)?);
    println!("mean regret of random search: {:.5}", mean_regret(Script::open("random_search")?)?);
    Ok(())
}

#[test]
fn the_policy_beats_random_search_and_repeats() -> Result<()> {
    let regret = mean_regret(load(POLICY)?)?;
    assert!(regret < 0.5 * mean_regret(Script::open("random_search")?)?, "{regret}");
    assert_eq!(regret, mean_regret(load(POLICY)?)?);
    main()
}

#[test]
fn errors_know_the_new_primitive() {
    let error = |text| load(text).and_then(mean_regret).unwrap_err().to_string();
    assert!(error("gene_pol(history());").contains("did you mean `gene_pool`"));
    assert!(error("gene_pool();").contains("usage: gene_pool(pop)"));
    assert!(error("gene_pool(3);").contains("needs a cell or several as `pop`, not 3"));
    assert!(error("\ngene_pool([]);").contains("policy.rhai:2"));
    assert!(Script::from_text("policy.rhai", POLICY).is_err(), "other scripts do not get it");
    for signatures in [&[][..], &["best(pop)"], &["a(x)", "b(x)"], &["no brackets"]] {
        assert!(Extension::new(signatures, gene_pool).is_err(), "{signatures:?}");
    }
}
