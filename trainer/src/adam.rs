//! Adam with a clipped gradient norm and a rate for each tensor.
//!
//! tch's own optimiser makes about ten passes over the weights, and does not expose the fused one.

use anyhow::{Result, ensure};
use tch::{Device, Kind, Tensor};

const BETA1: f64 = 0.9;
const BETA2: f64 = 0.999;
const EPSILON: f64 = 1e-5;

/// The optimiser of some contiguous fp32 tensors.
pub struct Adam {
    slots: Vec<Slot>,
    max_grad_norm: f64,
    steps: i32,
}

/// A tensor with its learning rate, and the running means of its gradient and of the square.
struct Slot {
    weight: Tensor,
    rate: f64,
    mean: Tensor,
    square: Tensor,
}

/// The factors of one step: the gradient's clipping, and the bias corrections, of which the
/// mean's carries the pace.
#[derive(Clone, Copy)]
struct Scales {
    gradient: f64,
    mean: f64,
    square: f64,
}

impl Adam {
    /// Takes each tensor with its learning rate.
    pub fn new<'a>(weights: impl Iterator<Item = (&'a Tensor, f64)>, max_grad_norm: f64) -> Self {
        let slots = weights.map(|(weight, rate)| Slot::new(weight, rate)).collect();
        Self { slots, max_grad_norm, steps: 0 }
    }

    /// Takes one step down the gradient of `loss`, at `pace` times the learning rates.
    pub fn minimize(&mut self, loss: &Tensor, pace: f64) -> Result<()> {
        let weights: Vec<_> = self.slots.iter().map(|slot| &slot.weight).collect();
        let gradients = Tensor::f_run_backward(&[loss], &weights, false, false)?;
        let gradients: Vec<_> = gradients.iter().map(Tensor::contiguous).collect();
        let squares: Vec<_> = gradients.iter().map(|it| it.view(-1).dot(&it.view(-1))).collect();
        let norm = Tensor::stack(&squares, 0).sum(Kind::Float).double_value(&[]).sqrt();
        ensure!(norm.is_finite(), "training diverged: the gradient's norm is {norm}");

        self.steps += 1;
        let scales = Scales {
            gradient: (self.max_grad_norm / norm).min(1.0),
            mean: pace / (1.0 - BETA1.powi(self.steps)),
            square: 1.0 / (1.0 - BETA2.powi(self.steps)),
        };
        for (slot, gradient) in self.slots.iter_mut().zip(&gradients) {
            match gradient.device() {
                Device::Cpu => slot.step_in_one_pass(gradient, scales),
                _ => slot.step_with_tensors(gradient, scales),
            }
        }
        Ok(())
    }
}

impl Slot {
    fn new(weight: &Tensor, rate: f64) -> Self {
        let (mean, square) = (weight.zeros_like(), weight.zeros_like());
        Self { weight: weight.shallow_clone(), rate, mean, square }
    }

    fn step_with_tensors(&mut self, gradient: &Tensor, scales: Scales) {
        let gradient = gradient * scales.gradient;
        let _ = self.mean.lerp_(&gradient, 1.0 - BETA1);
        let _ = self.square.lerp_(&gradient.square(), 1.0 - BETA2);
        let deviation = (&self.square * scales.square).sqrt_() + EPSILON;
        let mut weight = self.weight.detach();
        weight -= &self.mean / deviation * (self.rate * scales.mean);
    }

    fn step_in_one_pass(&mut self, gradient: &Tensor, scales: Scales) {
        let length = gradient.numel();
        let tensors = [&self.weight, &self.mean, &self.square, gradient];
        let [weights, means, squares, gradients] = tensors.map(|tensor| {
            assert!(tensor.device() == Device::Cpu && tensor.kind() == Kind::Float);
            assert!(tensor.is_contiguous() && tensor.numel() == length);
            // SAFETY: these are four separate buffers of `length` floats, as checked above, and
            // libtorch does not run while the slices live.
            unsafe { std::slice::from_raw_parts_mut(tensor.data_ptr().cast::<f32>(), length) }
        });
        let (clipping, correction) = (scales.gradient as f32, scales.square as f32);
        let rate = (self.rate * scales.mean) as f32;
        // The moments of a dead unit decay into subnormal numbers, which many CPUs are slow at.
        let flush = |x: f32| if x.abs() < 1e-30 { 0.0 } else { x };
        for i in 0..length {
            let gradient = gradients[i] * clipping;
            let mean = flush(means[i] + (1.0 - BETA1) as f32 * (gradient - means[i]));
            let square = flush(squares[i] + (1.0 - BETA2) as f32 * (gradient.powi(2) - squares[i]));
            (means[i], squares[i]) = (mean, square);
            weights[i] -= rate * mean / ((square * correction).sqrt() + EPSILON as f32);
        }
    }
}

#[cfg(test)]
mod tests {
    use tch::nn::{self, OptimizerConfig};

    use super::*;

    fn start() -> Tensor {
        Tensor::from_slice(&[0.5f32, -0.1, 0.2, 0.0, 0.03])
    }

    #[test]
    fn it_follows_libtorchs_adam_with_and_without_clipping() {
        let loss = |weight: &Tensor| weight.square().sum(Kind::Float);
        let store = nn::VarStore::new(Device::Cpu);
        let theirs = store.root().var_copy("weight", &start());
        let config = nn::Adam { eps: EPSILON, ..nn::Adam::default() };
        let mut reference = config.build(&store, 0.05).unwrap();
        let ours = start().set_requires_grad(true);
        let mut adam = Adam::new([(&ours, 0.1)].into_iter(), 0.5);
        for _ in 0..30 {
            reference.backward_step_clip_norm(&loss(&theirs), 0.5);
            adam.minimize(&loss(&ours), 0.5).unwrap();
            assert!(ours.allclose(&theirs, 0.0, 1e-5, false), "{ours} {theirs}");
        }
    }

    #[test]
    fn the_gpus_step_equals_the_cpus() {
        let mut slots = [0, 1].map(|_| Slot::new(&start().set_requires_grad(true), 0.05));
        let scales = Scales { gradient: 0.7, mean: 3.0, square: 40.0 };
        for step in 0..5 {
            let gradient = (start() * f64::from(step)).sin();
            slots[0].step_in_one_pass(&gradient, scales);
            slots[1].step_with_tensors(&gradient, scales);
        }
        assert!(!slots[0].weight.allclose(&start(), 0.0, 0.01, false));
        assert!(slots[0].weight.allclose(&slots[1].weight, 0.0, 1e-6, false));
    }

    #[test]
    fn a_gradient_that_is_not_finite_is_an_error() {
        let weight = start().set_requires_grad(true);
        let mut adam = Adam::new([(&weight, 0.05)].into_iter(), 0.5);
        let error = adam.minimize(&weight.sqrt().sum(Kind::Float), 1.0).unwrap_err();
        assert!(error.to_string().contains("diverged"));
    }
}
