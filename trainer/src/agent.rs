//! The actor-critic net.
//!
//! Images and kernels are stored channels last, the layout that oneDNN and cuDNN work in. tch has
//! no call for that, but libtorch recognises a permuted view of such a tensor.

use std::path::Path;

use anyhow::Result;
use tch::{Device, Kind, Tensor};

use crate::architecture::{Activation, Architecture, Convolution};
use crate::machine::Machine;

const CHANNELS_FIRST: [i64; 4] = [0, 3, 1, 2];
const CHANNELS_LAST: [i64; 4] = [0, 2, 3, 1];

/// The grey levels that make one unit of input. The ball and the paddles are a few pixels, and the
/// usual 255 leaves them too faint to learn from quickly.
const CONTRAST: f64 = 32.0;

/// A weight, whose first dimension is the outputs, and a bias.
pub struct Layer {
    pub weight: Tensor,
    pub bias: Tensor,
}

impl Layer {
    fn new(shape: &[i64], gain: f64, device: Device) -> Self {
        let options = (Kind::Float, device);
        let mut layer =
            Self { weight: Tensor::empty(shape, options), bias: Tensor::zeros(shape[0], options) };
        let deviation = gain / layer.inputs().sqrt();
        layer.weight = layer.weight.normal_(0.0, deviation).set_requires_grad(true);
        layer.bias = layer.bias.set_requires_grad(true);
        layer
    }

    /// The inputs that feed one output.
    pub fn inputs(&self) -> f64 {
        self.weight.size()[1..].iter().product::<i64>() as f64
    }

    fn cast(&self, kind: Kind) -> Self {
        Self { weight: self.weight.to_kind(kind), bias: self.bias.to_kind(kind) }
    }

    fn linear(&self, input: &Tensor) -> Tensor {
        input.linear(&self.weight, Some(&self.bias))
    }
}

/// The net, with its weights in fp32.
pub struct Agent {
    machine: Machine,
    mean_screen: Tensor,
    convolutions: Vec<(Convolution, Layer)>,
    dense: Layer,
    policy: Layer,
    value: Layer,
}

impl Agent {
    /// Draws the weights from torch's generator.
    pub fn new(net: &Architecture, mean_screen: &Tensor, machine: Machine) -> Self {
        let layer = |shape: &[i64], gain| Layer::new(shape, gain, machine.device);
        let hidden = |shape: &[i64]| layer(shape, 2f64.sqrt());
        let convolution =
            |c: &Convolution| (*c, hidden(&[c.channels, c.kernel, c.kernel, c.inputs]));
        Self {
            machine,
            mean_screen: mean_screen.to(machine.device),
            convolutions: net.convolutions.iter().map(convolution).collect(),
            dense: hidden(&[net.units, net.features]),
            policy: layer(&[net.actions, net.units], 0.01),
            value: layer(&[1, net.units], 1.0),
        }
    }

    /// The layers, from input to output.
    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        let convolutions = self.convolutions.iter().map(|(_, layer)| layer);
        convolutions.chain([&self.dense, &self.policy, &self.value])
    }

    /// Turns screens into the net's input.
    pub fn observe(&self, screens: &Tensor) -> Tensor {
        let mut input = screens.to(self.machine.device).to_kind(Kind::Float);
        input -= &self.mean_screen;
        input *= 1.0 / CONTRAST;
        input.to_kind(self.machine.kind)
    }

    /// The net with its present weights, as a function from observations to the log-probabilities
    /// of the actions and the values. The hidden layers are cast to the working precision once,
    /// here, and gradients flow back through the cast. The heads stay in fp32.
    pub fn snapshot(&self) -> impl Fn(&Tensor) -> (Tensor, Tensor) {
        let kind = self.machine.kind;
        let convolutions: Vec<_> =
            self.convolutions.iter().map(|(shape, layer)| (shape, layer.cast(kind))).collect();
        let dense = self.dense.cast(kind);
        move |observations| {
            let mut x = observations.permute(CHANNELS_FIRST);
            for (shape, layer) in &convolutions {
                let kernel = layer.weight.permute(CHANNELS_FIRST);
                x = x.conv2d(&kernel, Some(&layer.bias), shape.stride, 0, 1, 1);
                x = match shape.activation {
                    Activation::Relu => x.relu_(),
                    Activation::Gelu => x.gelu("none"),
                    Activation::Celu => x.celu(),
                };
            }
            let features = x.permute(CHANNELS_LAST).flatten(1, -1);
            let hidden = dense.linear(&features).relu_().to_kind(Kind::Float);
            let log_probs = self.policy.linear(&hidden).log_softmax(-1, Kind::Float);
            (log_probs, self.value.linear(&hidden).squeeze_dim(-1))
        }
    }

    /// Writes the weights and the mean screen as safetensors.
    pub fn save(&self, path: &Path) -> Result<()> {
        let names = ["conv1", "conv2", "conv3", "dense", "policy", "value"];
        let mut tensors = vec![("mean_screen".to_owned(), &self.mean_screen)];
        for (name, layer) in names.iter().zip(self.layers()) {
            tensors.push((format!("{name}.weight"), &layer.weight));
            tensors.push((format!("{name}.bias"), &layer.bias));
        }
        Ok(Tensor::write_safetensors(&tensors, path)?)
    }
}

/// Draws an action from each row of log-probabilities.
pub fn sample(log_probs: &Tensor) -> Tensor {
    log_probs.exp().multinomial(1, false).squeeze_dim(-1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::architecture::tests::nature;

    #[test]
    fn the_agent_has_the_parameters_that_are_reported() {
        let net = nature(84, 3).unwrap();
        let machine = Machine { device: Device::Cpu, kind: Kind::Float };
        let agent = Agent::new(&net, &Tensor::from(0f32), machine);
        let count: usize = agent.layers().map(|it| it.weight.numel() + it.bias.numel()).sum();
        assert_eq!(count as i64, net.params());
    }

    #[test]
    fn bf16_agrees_with_fp32() {
        let machine = Machine { device: Device::Cpu, kind: Kind::Float };
        let mut agent = Agent::new(&nature(42, 3).unwrap(), &Tensor::from(100f32), machine);
        let screens = Tensor::randint(200, [16, 42, 42, 4], (Kind::Uint8, Device::Cpu));
        let (_, exact) = agent.snapshot()(&agent.observe(&screens));
        agent.machine.kind = Kind::BFloat16;
        let (_, rounded) = agent.snapshot()(&agent.observe(&screens));
        let error = (rounded - exact).abs().max().double_value(&[]);
        assert!(error > 0.0 && error < 0.15, "{error}");
    }
}
