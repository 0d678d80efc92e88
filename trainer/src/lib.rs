//! Trains one Pong agent with PPO, as a worker process of nasrhai.
//!
//! `protocol` reads the request, `evaluation` carries it out, and `ppo` is the learning loop.

mod adam;
mod agent;
mod architecture;
mod evaluation;
mod machine;
mod objective;
mod pong;
mod ppo;
mod progress;
mod protocol;
mod settings;

/// The Rust half of the `nasrhai_trainer` package, which imports `torch` first to load libtorch.
#[pyo3::pymodule(name = "_native")]
mod native {
    use pyo3::prelude::*;

    use crate::architecture::Frame;
    use crate::pong::Pong;
    use crate::settings::Settings;

    /// Answers one request on standard output, and returns the exit status.
    #[pyfunction]
    fn serve(py: Python<'_>, request: &str) -> u8 {
        // libtorch refuses to run a backward pass on a thread that holds the GIL.
        py.detach(|| crate::protocol::serve(request))
    }

    /// Whether libtorch's CUDA half is loaded, which needs no GPU.
    #[pyfunction]
    fn cuda_is_linked() -> bool {
        tch::utils::has_cudart()
    }

    /// A step's frame number, reward, whether it was cut short, and the score if the game ended.
    type Traced = (i32, f32, bool, Option<f32>);

    /// Plays `actions` on the emulator as training sets it up, so that tests can watch it.
    #[pyfunction]
    fn trace(actions: Vec<i64>, seed: u32, max_game_steps: u32) -> anyhow::Result<Vec<Traced>> {
        let settings = Settings { max_game_steps, ..Settings::default() };
        let mut pong = Pong::new(1, Frame::Full, &settings, seed)?;
        let play = |action| {
            let step = pong.step(&[action])?;
            Ok((step.frame_numbers[0], step.rewards[0], step.cut.is_some(), step.scores[0]))
        };
        actions.into_iter().map(play).collect()
    }
}
