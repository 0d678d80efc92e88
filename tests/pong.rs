//! The Pong spaces and scripts, with a stand-in for the trainer, whose own tests play the game.

mod common;

use common::*;
use nasrhai::Benchmark;
use nasrhai::space::{Cell, Random, Sampler, Space, pong};
use rand::SeedableRng;

const NATURE: &str = "channels1=32,kernel1=8,stride1=4,activation1=relu,channels2=64,kernel2=4,stride2=2,\
    activation2=relu,channels3=64,kernel3=3,stride3=1,activation3=relu,units=512,frame=84";

#[test]
fn the_thesis_space_has_its_shapes_less_those_that_do_not_fit_the_frame() {
    let space = pong::thesis();
    let layers =
        Vec::from_iter((0..49).map(|pair| [f64::from(pair / 7), f64::from(pair % 7), 0.0]));
    let (mut valid, mut too_large) = (0, 0);
    for shape in 0..49 * 49 * 49 {
        let genome = space.assemble(
            [layers[shape % 49], layers[shape / 49 % 49], layers[shape / 49 / 49]].concat(),
        );
        match space.identify(&genome) {
            Some(_) => valid += 1,
            None => too_large += usize::from(space.flaw(&genome).contains("wide")),
        }
    }
    assert_eq!((valid + too_large, too_large), (28 * 28 * 28, 501));
}

#[test]
fn the_strided_space_holds_the_nature_cnn_and_nothing_much_dearer() {
    let benchmark = Benchmark::named("pong").unwrap();
    let (domain, random) = (benchmark.domain(), &mut Random::seed_from_u64(0));
    let space = domain.space();
    let fact = |cell: &Cell, name| space.fact(cell.genome(), name).number().unwrap();
    let cell = |text: &str| Cell::new(space, space.parse(text).unwrap());
    // 8,224 + 32,832 + 36,928 in the convolutions, 1,606,144 in the dense layer and 2,052 in the heads.
    assert_eq!(
        [fact(&cell(NATURE), "params"), fact(&cell(NATURE), "multiply_adds")],
        [1_686_180.0, 9_345_024.0]
    );
    assert!(
        domain
            .sample(500, Sampler::Uniform, random, |_| true)
            .iter()
            .all(|net| fact(net, "multiply_adds") <= 1e7)
    );
    let flaw = |text: String| domain.identify(&cell(&text)).unwrap_err().to_string();
    assert_mentions(&flaw(NATURE.replace("stride1=4", "stride1=2")), &["multiply-adds"]);
}

#[test]
fn without_the_trainer_the_way_to_install_it_is_named() {
    let sandbox = Sandbox::new();
    let output = output(sandbox.command("run pong_baseline").env("PATH", sandbox.path("nothing")));
    assert_mentions(&output.err, &["nasrhai-pong", "pip install ./trainer"]);
}

#[cfg(unix)]
#[test]
fn the_scripts_drive_the_trainer_and_keep_only_the_best_agents() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new();
    let trainer = r#"#!/bin/sh
        read -r input; printf %s "$input" > "$NASRHAI_OUTPUT/weights.safetensors"
        n=$(printf %s "$input" | cksum); n=${n%% *}
        echo "{\"score\": $((n % 20 - 21)), \"flops\": $((1 + n % 5))e12, \"curve\": [[1, -21], [2, -$((n % 21))]]}""#;
    std::fs::set_permissions(
        sandbox.write("bin/nasrhai-pong", trainer),
        std::fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let best = |line: &str| {
        let output = output(sandbox.command(&format!("{line} --json")).env("PATH", &path));
        let mut results: serde_json::Value =
            serde_json::from_str(&output.out).unwrap_or_else(|_| panic!("{}", output.err));
        let trial = results["trials"][0].take();
        let request = std::fs::read(format!(
            "{}/weights.safetensors",
            trial["best"]["files"].as_str().unwrap()
        ))
        .unwrap();
        (trial, serde_json::from_slice::<serde_json::Value>(&request).unwrap())
    };

    let (trial, request) = best("run pong_baseline --train threshold=0");
    assert!(
        trial["best"]["cell"] == NATURE
            && request["settings"]["threshold"] == 0
            && request["settings"]["max_steps"] == 300_000
    );
    assert_eq!(
        best("run regularized_evolution --on pong/thesis --evals 3").1["settings"]["actions"],
        6
    );

    let (trial, _) = best("run pong_evolution --out out --workers 2");
    let [score, flops] =
        ["score", "flops"].map(|name| trial["best"]["metrics"][name].as_f64().unwrap());
    let fitness = 0.7 * (score + 21.0) / 42.0 + 0.3 / (1.0 + (1.0 + flops / 1e12).ln());
    assert!(
        (trial["best"]["fitness"].as_f64().unwrap() - fitness).abs() < 1e-12
            && trial["evals"] == 40
            && trial["unique"] == 40
    );
    let kept = (0..40).filter(|ticket| {
        sandbox.path(&format!("out/{TRIAL}/{ticket:06}/weights.safetensors")).exists()
    });
    assert_eq!(kept.count(), 30);
    sandbox.write("s.rhai", "recommend(evaluate(sample(10)).worst()); evaluate(sample(40));");
    assert_eq!(best("run s.rhai --on pong --evals 50").0["evals"], 50);
    assert_mentions(&sandbox.read("out/report.html"), &["Learning curves", "Size against score"]);
}
