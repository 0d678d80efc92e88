//! What a request may set besides the net, with the defaults.

use anyhow::{Result, ensure};
use serde::Deserialize;

/// Where to train.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Processor {
    Auto,
    Cpu,
    Cuda,
}

/// The number format of the hidden layers.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    Auto,
    Bf16,
    Fp32,
}

/// The `settings` of a request. `docs/pong.md` describes each.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub threshold: f64,
    pub max_steps: f64,
    pub max_time: f64,
    pub max_flops: f64,
    pub max_memory: f64,

    pub actions: i64,
    pub games: u32,
    pub max_game_steps: u32,

    pub device: Processor,
    pub precision: Precision,

    pub envs: u32,
    pub rollout: u32,
    pub epochs: u32,
    pub minibatch: u32,
    pub learning_rate: f64,
    pub full_rate_inputs: f64,
    pub anneal: bool,
    pub gamma: f64,
    pub lambda: f64,
    pub clip: f64,
    pub entropy_weight: f64,
    pub value_weight: f64,
    pub max_grad_norm: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            threshold: -15.0,
            max_steps: 300_000.0,
            max_time: 600.0,
            max_flops: f64::INFINITY,
            max_memory: f64::INFINITY,

            actions: 3,
            games: 10,
            max_game_steps: 27_000,

            device: Processor::Auto,
            precision: Precision::Auto,

            envs: 8,
            rollout: 64,
            epochs: 3,
            minibatch: 128,
            learning_rate: 1e-3,
            full_rate_inputs: 1500.0,
            anneal: false,
            gamma: 0.98,
            lambda: 0.9,
            clip: 0.2,
            entropy_weight: 0.01,
            value_weight: 0.5,
            max_grad_norm: 0.5,
        }
    }
}

impl Settings {
    /// The agent steps between two updates.
    pub fn batch(&self) -> i64 {
        i64::from(self.envs) * i64::from(self.rollout)
    }

    /// Names the first value that training cannot use.
    pub fn check(&self) -> Result<()> {
        for (name, value) in [
            ("max_steps", self.max_steps),
            ("max_time", self.max_time),
            ("max_flops", self.max_flops),
            ("max_memory", self.max_memory),
            ("learning_rate", self.learning_rate),
            ("full_rate_inputs", self.full_rate_inputs),
            ("clip", self.clip),
            ("max_grad_norm", self.max_grad_norm),
        ] {
            ensure!(value > 0.0, "settings.{name} must be above 0, not {value}");
        }
        for (name, value, low, high) in [
            ("threshold", self.threshold, -21.0, 21.0),
            ("games", self.games.into(), 1.0, 1024.0),
            ("max_game_steps", self.max_game_steps.into(), 1.0, 1e6),
            ("envs", self.envs.into(), 1.0, 1024.0),
            ("rollout", self.rollout.into(), 1.0, 1e6),
            ("epochs", self.epochs.into(), 1.0, 1000.0),
            ("minibatch", self.minibatch.into(), 2.0, 1e6),
            ("gamma", self.gamma, 0.0, 1.0),
            ("lambda", self.lambda, 0.0, 1.0),
            ("entropy_weight", self.entropy_weight, 0.0, 100.0),
            ("value_weight", self.value_weight, 0.0, 100.0),
        ] {
            ensure!(
                (low..=high).contains(&value),
                "settings.{name} must be from {low} to {high}, not {value}"
            );
        }
        let Self { actions, envs, rollout, minibatch, .. } = *self;
        ensure!(matches!(actions, 3 | 6), "settings.actions must be 3 or 6, not {actions}");
        ensure!(
            self.batch() % i64::from(minibatch) == 0,
            "settings.minibatch ({minibatch}) must divide envs x rollout ({envs} x {rollout})"
        );
        Ok(())
    }
}
