//! Proximal policy optimisation: play a little, learn from it, repeat.

use anyhow::Result;
use tch::{Kind, Tensor};

use crate::adam::Adam;
use crate::agent::{Agent, sample};
use crate::objective::{Batch, Transition, advantages, chosen, loss};
use crate::pong::Pong;
use crate::progress::Progress;
use crate::settings::Settings;

/// Trains `agent` until `progress` says to stop.
pub fn train(
    agent: &Agent,
    pong: &mut Pong,
    progress: &mut Progress,
    settings: &Settings,
) -> Result<()> {
    // Adam moves every weight by about the rate, so an output moves in proportion to its inputs.
    let rates = agent.layers().flat_map(|layer| {
        let rate = settings.learning_rate * (settings.full_rate_inputs / layer.inputs()).min(1.0);
        [(&layer.weight, rate), (&layer.bias, rate)]
    });
    let mut adam = Adam::new(rates, settings.max_grad_norm);

    while !progress.finished() {
        let left = 1.0 - progress.steps as f64 / settings.max_steps;
        let pace = if settings.anneal { left } else { 1.0 };
        let batch = tch::no_grad(|| play(agent, pong, progress, settings))?;
        for _ in 0..settings.epochs {
            let order = Tensor::randperm(settings.batch(), (Kind::Int64, batch.actions.device()));
            for rows in order.split(settings.minibatch.into(), 0) {
                let minibatch = batch.select(&rows);
                let (log_probs, values) = agent.snapshot()(&minibatch.observations);
                adam.minimize(&loss(&log_probs, &values, &minibatch, settings), pace)?;
            }
        }
        progress.updated();
    }
    Ok(())
}

/// Plays `settings.rollout` steps of every game.
fn play(
    agent: &Agent,
    pong: &mut Pong,
    progress: &mut Progress,
    settings: &Settings,
) -> Result<Batch> {
    let net = agent.snapshot();
    let values_of = |screens: &Tensor| Vec::<f32>::try_from(net(&agent.observe(screens)).1);
    let (mut observations, mut actions, mut log_probs) = (Vec::new(), Vec::new(), Vec::new());
    let mut transitions = Vec::new();

    for _ in 0..settings.rollout {
        let observation = agent.observe(&pong.screens);
        let (policy, values) = net(&observation);
        let action = sample(&policy);
        let step = pong.step(&Vec::try_from(&action)?)?;
        progress.played(&step.scores);

        let mut endings: Vec<_> = step.scores.iter().map(|score| score.map(|_| 0.0)).collect();
        if let Some(cut) = &step.cut {
            for (&game, value) in cut.games.iter().zip(values_of(&cut.screens)?) {
                endings[game as usize] = Some(value);
            }
        }
        for (game, value) in Vec::try_from(values)?.into_iter().enumerate() {
            let (reward, ending) = (step.rewards[game], endings[game]);
            transitions.push(Transition { value, reward, ending });
        }
        log_probs.push(chosen(&policy, &action));
        observations.push(observation);
        actions.push(action);
    }

    let advantages = advantages(&transitions, &values_of(&pong.screens)?, settings);
    let returns: Vec<_> = transitions.iter().zip(&advantages).map(|(t, a)| t.value + a).collect();
    let device = actions[0].device();
    Ok(Batch {
        observations: Tensor::cat(&observations, 0),
        actions: Tensor::cat(&actions, 0),
        log_probs: Tensor::cat(&log_probs, 0),
        advantages: Tensor::from_slice(&advantages).to(device),
        returns: Tensor::from_slice(&returns).to(device),
    })
}
