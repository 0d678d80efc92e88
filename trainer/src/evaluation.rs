//! One evaluation: build the agent, train it, play fresh games, keep its weights and a film.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tch::{Device, Kind, Tensor};

use crate::agent::{Agent, sample};
use crate::architecture::{Architecture, Genes};
use crate::machine::{self, Machine};
use crate::pong::{self, Pong};
use crate::ppo;
use crate::progress::{Progress, mean};
use crate::settings::Settings;

/// The steps of random play in each game that the mean screen is taken over.
const WARM_UP_STEPS: u32 = 64;
/// Half a minute of play.
const FILM_STEPS: usize = 450;

/// What the host is told. `docs/pong.md` describes each.
#[derive(Serialize)]
pub struct Metrics {
    score: f64,
    score_std: f64,
    steps: u64,
    flops: f64,
    time: f64,
    params: i64,
    reached: u8,
    curve: Vec<(u64, f64)>,
}

/// Evaluates the net with these genes, and leaves its files in `output`.
pub fn evaluate(
    genes: &Genes,
    seed: u32,
    settings: &Settings,
    machine: Machine,
    output: Option<&Path>,
) -> Result<Metrics> {
    let net = Architecture::new(genes, settings.actions)?;
    machine.check_room(&net, settings)?;
    println!(
        "{} parameters, {} multiply-adds a frame; {:?}, {:?}, threads: {}",
        net.params(),
        net.multiply_adds(),
        machine.device,
        machine.kind,
        tch::get_num_threads(),
    );
    machine::keep_freed_memory();
    tch::manual_seed(seed.into());
    // ALE seeds game i with seed + i. Drawing from two halves of its range keeps the final games
    // apart from the training games, and neighbouring seeds from sharing games.
    let half = 1 << 29;
    let training_seed = draw(half, 1)?[0] as u32;
    let final_seed = (2 * half + draw(half, 1)?[0]) as u32;

    let mut pong = Pong::new(settings.envs, net.frame, settings, training_seed)?;
    let mut progress = Progress::new(settings, net.flops_per_step(settings.epochs));
    let agent = Agent::new(&net, &mean_screen(&mut pong, settings)?, machine);
    ppo::train(&agent, &mut pong, &mut progress, settings)?;
    let time = progress.seconds();

    let pong = Pong::new(settings.games, net.frame, settings, final_seed)?;
    let (scores, opening) = tch::no_grad(|| play_out(&agent, pong, settings))?;
    println!("final games: {scores:?}");
    if let Some(folder) = output {
        agent.save(&folder.join("weights.safetensors")).context("cannot save the weights")?;
        let points = pong::film(&opening.actions, settings, final_seed, &folder.join("game.gif"))
            .context("cannot save the GIF")?;
        ensure!(points == opening.points, "the game went differently when replayed for the GIF");
    }

    let score = mean(&scores);
    let squares: f64 = scores.iter().map(|&it| (f64::from(it) - score).powi(2)).sum();
    Ok(Metrics {
        score,
        score_std: (squares / scores.len() as f64).sqrt(),
        steps: progress.steps,
        flops: progress.flops(),
        time,
        params: net.params(),
        reached: progress.reached().into(),
        curve: progress.curve(),
    })
}

/// Random integers below `limit`, from torch's generator.
fn draw(limit: i64, count: u32) -> Result<Vec<i64>> {
    Ok(Tensor::randint(limit, i64::from(count), (Kind::Int64, Device::Cpu)).try_into()?)
}

/// Each pixel's mean under random play. Taking it away leaves the net with what moves.
fn mean_screen(pong: &mut Pong, settings: &Settings) -> Result<Tensor> {
    let mut sum = Tensor::zeros(&pong.screens.size()[1..], (Kind::Float, Device::Cpu));
    for _ in 0..WARM_UP_STEPS {
        pong.step(&draw(settings.actions, settings.envs)?)?;
        sum += pong.screens.mean_dim(0, false, Kind::Float);
    }
    Ok(sum / f64::from(WARM_UP_STEPS))
}

/// The start of a game, for the film.
#[derive(Default)]
struct Opening {
    actions: Vec<i64>,
    points: f32,
}

/// Plays each game to its end. Returns the scores, and the opening of the first game.
fn play_out(agent: &Agent, mut pong: Pong, settings: &Settings) -> Result<(Vec<f32>, Opening)> {
    let net = agent.snapshot();
    let mut scores = vec![None; settings.games as usize];
    let mut opening = Opening::default();
    while scores.contains(&None) {
        let (policy, _) = net(&agent.observe(&pong.screens));
        let actions = Vec::try_from(sample(&policy))?;
        let step = pong.step(&actions)?;
        if scores[0].is_none() && opening.actions.len() < FILM_STEPS {
            opening.actions.push(actions[0]);
            opening.points += step.rewards[0];
        }
        for (score, ended) in scores.iter_mut().zip(step.scores) {
            *score = score.or(ended);
        }
    }
    Ok((scores.into_iter().flatten().collect(), opening))
}
