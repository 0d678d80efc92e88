//! What PPO optimises: generalised advantages and the clipped loss (Schulman et al. 2016, 2017).

use tch::{Kind, Tensor};

use crate::settings::Settings;

/// One agent step in one game.
#[derive(Clone, Copy, Debug)]
pub struct Transition {
    /// The value of the state in which the agent acted.
    pub value: f32,
    pub reward: f32,
    /// If the game ended here, the value of its last state: 0 unless it was cut short.
    pub ending: Option<f32>,
}

/// The advantage of each transition. They are ordered by step and then by game, and `last_values`
/// are those of the states that the games are left in.
pub fn advantages(transitions: &[Transition], last_values: &[f32], with: &Settings) -> Vec<f32> {
    let (gamma, lambda) = (with.gamma as f32, with.lambda as f32);
    let mut advantages = vec![0.0; transitions.len()];
    for (game, &last_value) in last_values.iter().enumerate() {
        let (mut next_value, mut advantage) = (last_value, 0.0);
        for index in (game..transitions.len()).step_by(last_values.len()).rev() {
            let Transition { value, reward, ending } = transitions[index];
            if let Some(final_value) = ending {
                (next_value, advantage) = (final_value, 0.0);
            }
            advantage = reward + gamma * next_value - value + gamma * lambda * advantage;
            advantages[index] = advantage;
            next_value = value;
        }
    }
    advantages
}

/// Steps to learn from, a row each.
pub struct Batch {
    pub observations: Tensor,
    pub actions: Tensor,
    /// The log-probability of the action when it was taken.
    pub log_probs: Tensor,
    pub advantages: Tensor,
    pub returns: Tensor,
}

impl Batch {
    /// A copy of these rows.
    pub fn select(&self, rows: &Tensor) -> Self {
        Self {
            observations: self.observations.index_select(0, rows),
            actions: self.actions.index_select(0, rows),
            log_probs: self.log_probs.index_select(0, rows),
            advantages: self.advantages.index_select(0, rows),
            returns: self.returns.index_select(0, rows),
        }
    }
}

/// From each row, the entry of the action.
pub fn chosen(log_probs: &Tensor, actions: &Tensor) -> Tensor {
    log_probs.gather(1, &actions.unsqueeze(1), false).squeeze_dim(1)
}

/// The loss on `batch`, given what the net now says of its observations.
pub fn loss(log_probs: &Tensor, values: &Tensor, batch: &Batch, with: &Settings) -> Tensor {
    // Not divided by their deviation: where no point was scored, that would amplify noise.
    let advantages = &batch.advantages - batch.advantages.mean(Kind::Float);
    let ratio = (chosen(log_probs, &batch.actions) - &batch.log_probs).exp();
    let clipped = ratio.clamp(1.0 - with.clip, 1.0 + with.clip);
    let gain = (ratio * &advantages).minimum(&(clipped * &advantages));
    let value_error = (values - &batch.returns).square();
    let entropy = -(log_probs.exp() * log_probs).sum_dim_intlist(1, false, Kind::Float);
    (value_error * with.value_weight - entropy * with.entropy_weight - gain).mean(Kind::Float)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(actual: &[f32], expected: &[f32]) {
        assert_eq!(actual.len(), expected.len());
        let close = actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5);
        assert!(close, "{actual:?} is not {expected:?}");
    }

    /// Values 1, 2, 4 and rewards 0, 1, -1, with this ending after the second step.
    fn game(ending: Option<f32>) -> [Transition; 3] {
        [(1.0, 0.0, None), (2.0, 1.0, ending), (4.0, -1.0, None)]
            .map(|(value, reward, ending)| Transition { value, reward, ending })
    }

    fn discounts() -> Settings {
        Settings { gamma: 0.9, lambda: 0.5, ..Settings::default() }
    }

    #[test]
    fn advantages_are_discounted_sums_of_errors() {
        // Errors: 0 + 1.8 - 1 = 0.8, 1 + 3.6 - 2 = 2.6, -1 + 9 - 4 = 4. Each step weighs 0.45.
        assert_close(&advantages(&game(None), &[10.0], &discounts()), &[2.78, 4.4, 4.0]);
    }

    #[test]
    fn nothing_flows_back_over_the_end_of_a_game() {
        // The second error is 1 - 2.
        assert_close(&advantages(&game(Some(0.0)), &[10.0], &discounts()), &[0.35, -1.0, 4.0]);
    }

    #[test]
    fn a_game_cut_short_keeps_the_value_of_its_own_last_state() {
        // The second error is 1 + 2.7 - 2.
        assert_close(&advantages(&game(Some(3.0)), &[10.0], &discounts()), &[1.565, 1.7, 4.0]);
    }

    #[test]
    fn games_in_step_do_not_mix() {
        let steps = game(None).into_iter().zip(game(Some(0.0)));
        let both: Vec<_> = steps.flat_map(|(a, b)| [a, b]).collect();
        let expected = [2.78, 0.35, 4.4, -1.0, 4.0, -5.0];
        assert_close(&advantages(&both, &[10.0, 0.0], &discounts()), &expected);
    }

    /// The loss and its gradient by the taken actions' log-probabilities. The ratios are 1.5, 0.5,
    /// 1.5 and 0.5, and the centred advantages 2, 1, -1 and -2.
    fn four_cases(value_weight: f64, entropy_weight: f64) -> (f32, Vec<f32>) {
        let row = |numbers: [f32; 4]| Tensor::from_slice(&numbers);
        let probs = Tensor::from_slice2(&[[0.75f32, 0.25]; 4]);
        let log_probs = probs.log().set_requires_grad(true);
        let batch = Batch {
            observations: Tensor::new(),
            actions: Tensor::from_slice(&[0i64, 1, 0, 1]),
            log_probs: row([0.5; 4]).log(),
            advantages: row([3.0, 2.0, 0.0, -1.0]),
            returns: row([1.0, 0.0, 0.0, -2.0]),
        };
        let settings = Settings { clip: 0.2, value_weight, entropy_weight, ..Settings::default() };
        let loss = loss(&log_probs, &row([0.0, 0.0, 1.0, 0.0]), &batch, &settings);
        loss.backward();
        let gradient = chosen(&log_probs.grad(), &batch.actions);
        (loss.try_into().unwrap(), gradient.try_into().unwrap())
    }

    #[test]
    fn only_changes_that_gain_are_clipped() {
        // Gains: 1.2 * 2, 0.5 * 1, 1.5 * -1, 0.8 * -2. The first and last are clipped.
        let (loss, gradient) = four_cases(0.0, 0.0);
        assert_close(&[loss], &[0.05]);
        assert_close(&gradient, &[0.0, -0.125, 0.375, 0.0]);
    }

    #[test]
    fn value_error_adds_to_the_loss_and_entropy_takes_from_it() {
        // The mean squared error is 6 / 4, and the entropy ln 4 - 0.75 ln 3 = 0.562335.
        assert_close(&[four_cases(0.5, 0.1).0], &[0.05 + 0.75 - 0.056_233_5]);
    }
}
