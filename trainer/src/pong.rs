//! Several games of Pong in step, on ALE's native vector environment through Gymnasium.

use std::path::Path;

use anyhow::Result;
use numpy::{PyArray1, PyReadonlyArray4};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use tch::Tensor;

use crate::architecture::{Frame, STACK};
use crate::settings::Settings;

/// The emulator frames in one agent step.
const FRAME_SKIP: u32 = 4;

/// A vector environment. A game that ends is replaced by a new one within the same step.
pub struct Pong {
    env: Py<PyAny>,
    frame: Frame,
    actions: i64,
    points: Vec<f32>,
    /// What the agent sees now: bytes, as games x rows x columns x stack.
    pub screens: Tensor,
}

/// What one action did in each game.
pub struct Step {
    pub rewards: Vec<f32>,
    /// The final score of each game that ended, by its last point or by `max_game_steps`.
    pub scores: Vec<Option<f32>>,
    /// Present if `max_game_steps` ended a game.
    pub cut: Option<Cut>,
    /// The emulator's own count of frames since each game began.
    pub frame_numbers: Vec<i32>,
}

/// The games that a step cut short, and their last screens.
pub struct Cut {
    pub games: Vec<i64>,
    pub screens: Tensor,
}

impl Pong {
    /// Starts `games` games, with consecutive seeds from `seed`.
    pub fn new(games: u32, frame: Frame, settings: &Settings, seed: u32) -> Result<Self> {
        Python::attach(|py| {
            let options = PyDict::new(py);
            options.set_item("img_height", scaled_rows(frame).0)?;
            options.set_item("img_width", frame.side())?;
            options.set_item("stack_num", STACK)?;
            let (env, first) = start(games, options, settings, seed)?;
            Ok(Self {
                env: env.unbind(),
                frame,
                actions: settings.actions,
                points: vec![0.0; games as usize],
                screens: read_screens(&first, frame)?,
            })
        })
    }

    /// Takes one action in each game.
    pub fn step(&mut self, actions: &[i64]) -> Result<Step> {
        Python::attach(|py| {
            let moves = joystick(py, actions, self.actions);
            let result = self.env.bind(py).call_method1("step", (moves,))?;
            let list = |index: usize| result.get_item(index)?.call_method0("tolist");
            let rewards: Vec<f32> = list(1)?.extract()?;
            let (terminated, truncated): (Vec<bool>, Vec<bool>) =
                (list(2)?.extract()?, list(3)?.extract()?);
            let info = result.get_item(4)?;
            self.screens = read_screens(&result.get_item(0)?, self.frame)?;

            let (mut scores, mut games) = (Vec::new(), Vec::new());
            for (game, points) in self.points.iter_mut().enumerate() {
                *points += rewards[game];
                scores.push((terminated[game] || truncated[game]).then(|| std::mem::take(points)));
                if truncated[game] && !terminated[game] {
                    games.push(game as i64);
                }
            }
            let cut = if games.is_empty() {
                None
            } else {
                let last = info.get_item("final_obs")?.get_item(&games)?;
                Some(Cut { games, screens: read_screens(&last, self.frame)? })
            };
            let frame_numbers =
                info.get_item("episode_frame_number")?.call_method0("tolist")?.extract()?;
            Ok(Step { rewards, scores, cut, frame_numbers })
        })
    }
}

/// Replays the game with this seed in colour, and saves it as a GIF. Returns the points won less
/// those lost.
pub fn film(actions: &[i64], settings: &Settings, seed: u32, path: &Path) -> Result<f32> {
    Python::attach(|py| {
        let options = [("img_height", 210), ("img_width", 160), ("stack_num", 1)];
        let options = options.into_py_dict(py)?;
        options.set_item("grayscale", false)?;
        let (env, _) = start(1, options, settings, seed)?;
        let (mut screens, mut points) = (Vec::new(), 0.0);
        for &action in actions {
            let result = env.call_method1("step", (joystick(py, &[action], settings.actions),))?;
            screens.push(result.get_item(0)?.get_item((0, 0))?);
            points += result.get_item(1)?.call_method0("item")?.extract::<f32>()?;
        }
        py.import("nasrhai_trainer.film")?.call_method1("save_gif", (screens, path))?;
        Ok(points)
    })
}

/// Makes and resets the environment, and returns it with its first observation.
fn start<'py>(
    games: u32,
    options: Bound<'py, PyDict>,
    settings: &Settings,
    seed: u32,
) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
    let py = options.py();
    options.set_item("frameskip", FRAME_SKIP)?;
    options.set_item("max_num_frames_per_episode", settings.max_game_steps * FRAME_SKIP)?;
    options.set_item("repeat_action_probability", 0.0)?;
    options.set_item("autoreset_mode", "SameStep")?;
    options.set_item("num_threads", games.min(tch::get_num_threads() as u32))?;
    py.import("ale_py")?; // Registers its games.
    let gymnasium = py.import("gymnasium")?;
    let env = gymnasium.call_method("make_vec", ("ALE/Pong-v5", games), Some(&options))?;
    let reset = env.call_method("reset", (), Some(&[("seed", seed)].into_py_dict(py)?))?;
    Ok((env, reset.get_item(0)?))
}

/// ALE's numbers for the agent's actions. With three choices they are stay, up and down.
fn joystick<'py>(py: Python<'py>, actions: &[i64], choices: i64) -> Bound<'py, PyArray1<i64>> {
    let moves: &[i64] = if choices == 3 { &[0, 2, 3] } else { &[0, 1, 2, 3, 4, 5] };
    PyArray1::from_iter(py, actions.iter().map(|&action| moves[action as usize]))
}

/// The height to which ALE scales the screen, and the first of the rows that the agent sees.
fn scaled_rows(frame: Frame) -> (usize, usize) {
    match frame {
        Frame::Full => (84, 0),
        // The court is rows 34 to 194 of 210.
        Frame::Court => (55, 9),
    }
}

/// Crops ALE's games x stack x rows x columns, and moves the stack last.
fn read_screens(array: &Bound<'_, PyAny>, frame: Frame) -> PyResult<Tensor> {
    let array: PyReadonlyArray4<u8> = array.extract()?;
    let side = frame.side() as usize;
    let (rows, top) = scaled_rows(frame);
    let mut pixels: Vec<[u8; STACK as usize]> = Vec::new();
    for stack in array.as_slice()?.chunks(STACK as usize * rows * side) {
        let [a, b, c, d] = [0, 1, 2, 3].map(|i| &stack[(i * rows + top) * side..][..side * side]);
        pixels.extend((0..side * side).map(|i| [a[i], b[i], c[i], d[i]]));
    }
    Ok(Tensor::from_slice(pixels.as_flattened()).view([-1, frame.side(), frame.side(), STACK]))
}
