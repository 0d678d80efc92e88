//! Cells and their operators.

mod common;

use std::collections::{HashMap, HashSet};

use common::*;
use nasrhai::space::{self, Cell, Mutation, Random, Sampler, nasbench101};
use nasrhai::{Benchmark, Options};
use rand::SeedableRng;

const OPS: &str =
    r#"let C3 = "conv3x3-bn-relu"; let C1 = "conv1x1-bn-relu"; let MP = "maxpool3x3";"#;

fn on_101(script: &str) {
    run_with(&format!("{OPS} {script}"), on(SURROGATE));
}

fn fails_101(script: &str, words: &[&str]) {
    fails_with(&format!("{OPS} {script}"), on(SURROGATE), words);
}

#[test]
fn the_enumeration_has_the_published_size_and_parameter_statistics() {
    let (space, ids) = (space::named("nasbench101").unwrap(), nasbench101::enumerate());
    let mut params: Vec<u64> = ids
        .iter()
        .map(|id| space.fact(&space.genome(id), "params").number().unwrap() as u64)
        .collect();
    params.sort_unstable();
    assert_eq!(ids.len(), 423_624);
    // Table 1 of Cuccinello (2021).
    assert_eq!([params[0], params[423_623], params[211_812]], [227_274, 49_979_274, 5_356_682]);
    assert_eq!((params.iter().sum::<u64>() as f64 / 423_624.0).round(), 8_459_762.0);
    let surrogate = Benchmark::named(SURROGATE).unwrap();
    assert!(surrogate.domain().cells().unwrap().map(|cell| cell.id().unwrap()).eq(ids.iter()));
}

#[test]
fn renumbered_and_dangling_vertices_do_not_change_a_cell() {
    on_101(
        r#"
        let a = cell([[0,1,1,0],[0,0,0,1],[0,0,0,1],[0,0,0,0]], ["input", C3, MP, "output"]);
        let b = cell([[0,1,1,0],[0,0,0,1],[0,0,0,1],[0,0,0,0]], ["input", MP, C3, "output"]);
        let c = cell("conv1x1,maxpool3x3,conv1x1,conv3x3/0-1,0-2,0-4,2-5,3-4,4-5");
        check(a == b && b == c && a.id == c.id && a.hash == c.hash && a.params == c.params && a.ops == c.ops);
        check(`${a}` != `${b}` && a.genes != b.genes && c.vertices == 4 && c.edges == 4 && c.depth == 2);
        check(a != cell("conv3x3,maxpool3x3/0-1,1-2,2-3") && cell(c.matrix, c.ops) == a);
        evaluate(a); check(unseen([b, c]).is_empty() && c !in unseen() && c in history());
        check(cell([[0,1,1],[0,0,1],[0,0,0]], ["input", C3, "output"]).hash == "d32d0b26d534203b48d866facd98cc3e");"#,
    );
}

#[test]
fn edges_are_counted_after_pruning() {
    let nine = "conv3x3,conv3x3,conv3x3,conv3x3,conv3x3/0-1,0-2,0-3,0-4,1-6,2-6,3-6,4-6,0-6";
    on_101(&format!(
        "let c = cell(\"{nine},0-5\"); check(is_valid(c) && c.edges == 9); evaluate(c);"
    ));
    fails_101(
        &format!("let c = cell(\"{nine},1-2\"); check(!is_valid(c)); evaluate(c);"),
        &["10 edges", "most allowed is 9"],
    );
}

#[test]
fn a_malformed_or_invalid_cell_is_refused_with_its_cause() {
    fails_101(
        r#"cell([[0,1,0],[1,0,1],[0,0,0]], ["input", C3, "output"]);"#,
        &["upper-triangular", "vertex 1 to vertex 0"],
    );
    fails_101(r#"cell([[0,1,0],[0,0,1]], ["input", C3, "output"]);"#, &["not square"]);
    fails_101(r#"cell([[0,1],[0,0]], ["input", C3, "output"]);"#, &["3 ops", "3 by 3"]);
    fails_101(r#"cell([[0,2],[0,0]], ["input", "output"]);"#, &["0 or 1"]);
    fails_101(
        r#"cell([[0,1,0],[0,0,1],[0,0,0]], ["input", "none", "output"]);"#,
        &["`none`", "conv1x1-bn-relu, maxpool3x3"],
    );
    fails_101(r#"cell([[0,1],[0,0]], [C3, "output"]);"#, &["begin with `input`"]);
    fails_101(
        r#"evaluate(cell([[0,1,0],[0,0,0],[0,0,0]], ["input", C3, "output"]));"#,
        &["disconnected"],
    );
    fails_101(
        r#"cell("conv3x3,conv3x3,conv3x3,conv3x3,conv3x3,conv3x3/0-7");"#,
        &["8 vertices", "most allowed is 7"],
    );
    fails_101(r#"cell("/").params;"#, &["disconnected"]);
    fails_101(r#"cell("|none~0|");"#, &["not a NAS-Bench-101 cell", "looks like"]);
    fails(
        r#"cell("|none~0|+|none~1|none~0|+|none~0|none~1|none~2|");"#,
        &["not a NAS-Bench-201 cell"],
    );
    fails(r#"cell([[0,1],[0,0]], ["input", "output"]);"#, &["only NAS-Bench-101"]);
}

#[test]
fn genes_can_be_read_and_set_without_changing_other_holders() {
    on_101(
        r#"
        let a = cell("conv3x3/0-1,1-2"); let b = a;
        b["op1"] = "maxpool3x3"; b.edge0_6 = true; b.genes[21] = "conv1x1";
        check(a.op1 == C3 && b[21] == C1 && b.edges == 3 && b.ops.len() == 3 && distance(a, b) == 2);
        let x = evaluate(b); check(x.cell.to_string() == `${b}` && x["edge0_6"] == 1);"#,
    );
    fails("let c = sample(); c[0] = \"conv\";", &["`conv`", "nor_conv_1x1"]);
    fails("let c = sample(); c[\"edge0_4\"] = \"none\";", &["unknown gene `edge0_4`"]);
    fails_101(
        "let c = sample(); c.matrix[0][1] = 1 - c.matrix[0][1];",
        &["`matrix` cannot be changed", "cell(m, c.ops)"],
    );
    fails("let x = evaluate(sample()); x.genes[0] = 1;", &["`genes` cannot be changed"]);
    fails("let x = evaluate(sample()); x.fitness = 1;", &["`fitness` cannot be changed"]);
    fails("let x = evaluate(sample()); x.age = 1;", &["no new properties"]);
    run(
        "const c = sample(); const x = evaluate(c); check(c.genes.len() == x.ops.len() && x.cell.distance(c) == x.parents.len());",
    );
    fails("sample()[6];", &["from 0 to 5"]);
    fails("cell([\"none\"]);", &["6 genes, not 1"]);
    fails(
        "let x = evaluate(cell([\"none\",\"none\",\"none\",\"none\",\"none\",\"none\"])); x.cell[0] = \"skip_connect\";",
        &["cannot change"],
    );
}

#[test]
fn nasbench201_facts_leave_out_dead_edges() {
    run(
        r#"let c = cell("|nor_conv_3x3~0|+|none~0|none~1|+|skip_connect~0|avg_pool_3x3~1|nor_conv_1x1~2|");
           check(c.edges == 3 && c.depth == 2 && c.edge2_3 == "nor_conv_1x1");"#,
    );
}

#[test]
fn text_reads_back_to_the_same_genome_valid_or_not() {
    let random = &mut Random::seed_from_u64(0);
    for space in ["nasbench101", "nasbench201"].map(|name| space::named(name).unwrap()) {
        for _ in 0..2000 {
            let genome = space.draw(random);
            assert_eq!(space.parse(&space.text(&genome)).unwrap(), genome);
        }
    }
}

#[test]
fn sampling_is_uniform_over_distinct_cells_unless_the_reference_is_asked_for() {
    // 359,082 of the 423,624 cells have seven vertices.
    on_101(
        r#"
        check(abs(sample(5000).mean(|c| c.vertices == 7) - 0.8476) < 0.02);
        check(sample(5000, #{ method: "reference" }).mean(|c| c.vertices == 7) < 0.5);
        check(unseen(sample(2000, #{ vertices: 7, ops: ["conv3x3"] })).len() == 1574);
        check(sample(99, #{ vertices: 2..=3 }).len() == 7 && sample(#{ edges: 1..2 }).vertices == 2);"#,
    );
    fails_101("sample(#{ vertices: 9 });", &["no valid cell"]);
    fails("sample(#{ vertices: 4 });", &["cannot be chosen by `vertices`"]);
}

#[test]
fn a_mutation_makes_one_edit_and_the_others_their_stated_number() {
    for name in ["nasbench201", SURROGATE] {
        let benchmark = Benchmark::named(name).unwrap();
        let (domain, random) = (benchmark.domain(), &mut Random::seed_from_u64(1));
        let parents = domain.sample(2000, Sampler::Uniform, random, |_| true);
        let mut mean_edits = |mutation| {
            let edits = parents.iter().map(|parent| {
                let child = domain.mutate(parent, mutation, random, |_| true).unwrap();
                assert!(
                    domain.contains(&child)
                        && (child != *parent || mutation == Mutation::Reference)
                );
                assert!(
                    mutation != Mutation::Edits(1) || domain.neighbors(parent).contains(&child)
                );
                domain.distance(parent, &child)
            });
            edits.sum::<usize>() as f64 / parents.len() as f64
        };
        // Inserting a vertex renumbers others, and validity favours children with few changes.
        let expected = if name == SURROGATE {
            [1.0..1.4, 1.4..2.2, 2.8..4.0]
        } else {
            [1.0..1.001, 1.1..1.2, 0.9..1.1]
        };
        for (mutation, range) in [Mutation::Edits(1), Mutation::Rate(0.05), Mutation::Reference]
            .into_iter()
            .zip(expected)
        {
            let edits = mean_edits(mutation);
            assert!(range.contains(&edits), "{name}, {mutation:?}: {edits}");
        }
    }
}

#[test]
fn unseen_mutation_uses_up_the_neighbours_before_it_reaches_further() {
    run("let parent = evaluate(sample());
         for i in 0..24 { check(evaluate(mutate(parent, #{ unseen: true })).distance(parent) == 1); }
         for i in 0..50 { check(evaluate(mutate(parent, #{ unseen: true })).distance(parent) == 2); }");
    let trial = &run_with(
        "let parent = evaluate(sample()); loop { evaluate(mutate(parent, #{ unseen: true })); }",
        Options { evals: Some(20_000), ..Options::default() },
    )
    .trials[0];
    assert_eq!((trial.evals, trial.unique), (15_625, 15_625));
}

#[test]
fn a_small_cell_can_grow_again() {
    on_101(
        r#"
        check(neighbors(cell("/0-1")).len() == 6);
        let near = neighbors(cell("conv3x3,conv1x1/0-1,1-2,2-3"));
        for ops in ["maxpool3x3,conv3x3,conv1x1", "conv3x3,maxpool3x3,conv1x1", "conv3x3,conv1x1,maxpool3x3"] {
            check(cell(`${ops}/0-1,1-2,2-3,3-4`) in near);
        }
        let c = cell("/0-1");
        for i in 0..200 { c = mutate(c); if c.vertices == 7 { break; } }
        check(c.vertices == 7);"#,
    );
}

#[test]
fn inserting_a_vertex_adds_one_and_keeps_the_rest() {
    let (space, random) = (space::named("nasbench101").unwrap(), &mut Random::seed_from_u64(2));
    let fact = |genome: &space::Genome, name| space.fact(genome, name).number().unwrap();
    let genomes =
        (0..600).map(|_| space.draw(random)).filter(|genome| space.identify(genome).is_some());
    for genome in genomes {
        for grown in space.compound_edits(&genome) {
            assert_eq!(space.parse(&space.text(&grown)).unwrap(), grown);
            assert_eq!(fact(&grown, "vertices"), fact(&genome, "vertices") + 1.0);
            assert!((1.0..=2.0).contains(&(fact(&grown, "edges") - fact(&genome, "edges"))));
        }
    }
}

#[test]
fn crossover_takes_every_gene_from_a_parent() {
    on_101(
        "let mixed = 0;
        for i in 0..200 {
            let a = sample(); let b = sample(); let child = crossover(a, b);
            check(is_valid(child) && distance(a, child) + distance(child, b) == distance(a, b));
            if child != a && child != b { mixed += 1; }
        }
        check(mixed > 180);",
    );
}

#[test]
#[ignore = "needs ../shared"]
fn the_enumeration_has_the_official_hashes_graphs_and_parameter_counts() {
    let space = space::named("nasbench101").unwrap();
    let mut ids: HashSet<u64> = nasbench101::enumerate().iter().collect();
    for row in shared_rows("data/nasbench101/cells.csv.gz") {
        let id = space
            .identify(&nasbench101::from_official(&row["adjacency"], &row["ops"]).unwrap())
            .unwrap();
        assert!(ids.remove(&id));
        let genome = space.genome(id);
        assert_eq!(
            ["hash", "params"].map(|fact| space.fact(&genome, fact).to_string()),
            [&row["hash"][..], &row["params"]]
        );
        assert_eq!(
            nasbench101::to_official(&genome),
            (row["adjacency"].clone(), row["ops"].clone())
        );
    }
    assert!(ids.is_empty());
}

#[test]
#[ignore = "needs ../shared"]
fn pruning_and_validity_agree_with_the_reference_api() {
    let space = space::named("nasbench101").unwrap();
    let (mut rows, mut ids) = (0, HashMap::new());
    for row in shared_rows("data/nasbench101/specs.csv.gz") {
        let cell =
            Cell::new(&*space, nasbench101::from_official(&row["adjacency"], &row["ops"]).unwrap());
        let verdict = match cell.id() {
            Some(_) => space.fact(cell.genome(), "hash").to_string(),
            None if space.flaw(cell.genome()).contains("disconnected") => "disconnected".into(),
            None => "too-many-edges".into(),
        };
        assert_eq!(verdict, row["expected"]);
        assert_eq!(*ids.entry(verdict).or_insert(cell.id()), cell.id());
        rows += 1;
    }
    assert_eq!(rows, 5000);
}
