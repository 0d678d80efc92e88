//! A net's genes, and the sizes that follow from them.

use std::num::NonZeroU16;

use anyhow::{Result, ensure};
use serde::Deserialize;

/// How many consecutive screens the agent sees, as its input channels.
pub const STACK: i64 = 4;

/// What follows a convolution.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    Relu,
    Gelu,
    Celu,
}

/// The square picture that the agent sees.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "i64")]
pub enum Frame {
    /// The whole screen, as in Mnih et al.
    #[default]
    Full,
    /// The court alone, without the score and the walls.
    Court,
}

impl Frame {
    /// Its width and height in pixels.
    pub fn side(self) -> i64 {
        match self {
            Self::Full => 84,
            Self::Court => 42,
        }
    }
}

impl TryFrom<i64> for Frame {
    type Error = String;

    fn try_from(side: i64) -> Result<Self, String> {
        let frame = [Self::Full, Self::Court].into_iter().find(|frame| frame.side() == side);
        frame.ok_or_else(|| format!("must be 84 or 42, not {side}"))
    }
}

/// The `genes` of a request.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Genes {
    channels1: NonZeroU16,
    channels2: NonZeroU16,
    channels3: NonZeroU16,
    kernel1: NonZeroU16,
    kernel2: NonZeroU16,
    kernel3: NonZeroU16,
    activation1: Activation,
    activation2: Activation,
    activation3: Activation,
    stride1: Option<NonZeroU16>,
    stride2: Option<NonZeroU16>,
    stride3: Option<NonZeroU16>,
    units: Option<NonZeroU16>,
    #[serde(default)]
    frame: Frame,
}

/// A square convolution without padding.
#[derive(Clone, Copy, Debug)]
pub struct Convolution {
    pub inputs: i64,
    pub channels: i64,
    pub kernel: i64,
    pub stride: i64,
    pub activation: Activation,
    /// The width and height of its output.
    pub side: i64,
}

/// Three convolutions, a dense layer with ReLU, and heads for the policy and the value.
#[derive(Clone, Debug)]
pub struct Architecture {
    pub frame: Frame,
    pub convolutions: Vec<Convolution>,
    /// The inputs of the dense layer.
    pub features: i64,
    pub units: i64,
    pub actions: i64,
}

/// Any layer, as a matrix that is applied at some number of positions.
struct Matrix {
    inputs: i64,
    outputs: i64,
    positions: i64,
}

impl Matrix {
    fn multiply_adds(&self) -> f64 {
        self.inputs as f64 * (self.outputs * self.positions) as f64
    }
}

impl Architecture {
    /// Fails if a kernel is larger than what the layers before it leave of the frame.
    pub fn new(genes: &Genes, actions: i64) -> Result<Self> {
        let number = |gene: NonZeroU16| i64::from(gene.get());
        let (mut inputs, mut side) = (STACK, genes.frame.side());
        let mut convolutions = Vec::new();
        for (channels, kernel, stride, activation) in [
            (genes.channels1, genes.kernel1, genes.stride1, genes.activation1),
            (genes.channels2, genes.kernel2, genes.stride2, genes.activation2),
            (genes.channels3, genes.kernel3, genes.stride3, genes.activation3),
        ] {
            let (channels, kernel) = (number(channels), number(kernel));
            let stride = stride.map_or(1, number);
            let layer = convolutions.len() + 1;
            ensure!(kernel <= side, "kernel{layer} is {kernel}, but its input is {side}x{side}");
            side = (side - kernel) / stride + 1;
            convolutions.push(Convolution { inputs, channels, kernel, stride, activation, side });
            inputs = channels;
        }
        let (features, units) = (inputs * side * side, genes.units.map_or(512, number));
        Ok(Self { frame: genes.frame, convolutions, features, units, actions })
    }

    fn matrices(&self) -> impl Iterator<Item = Matrix> {
        let convolutions = self.convolutions.iter().map(|layer| Matrix {
            inputs: layer.inputs * layer.kernel.pow(2),
            outputs: layer.channels,
            positions: layer.side.pow(2),
        });
        let dense = Matrix { inputs: self.features, outputs: self.units, positions: 1 };
        let heads = Matrix { inputs: self.units, outputs: self.actions + 1, positions: 1 };
        convolutions.chain([dense, heads])
    }

    /// Weights and biases.
    pub fn params(&self) -> i64 {
        self.matrices().map(|layer| (layer.inputs + 1) * layer.outputs).sum()
    }

    /// The numbers that all layers put out for one observation.
    pub fn activations(&self) -> i64 {
        self.matrices().map(|layer| layer.outputs * layer.positions).sum()
    }

    /// The cost of a forward pass on one observation.
    pub fn multiply_adds(&self) -> f64 {
        self.matrices().map(|layer| layer.multiply_adds()).sum()
    }

    /// The training cost of one agent step: a forward pass to act, then a forward and a backward
    /// pass each epoch. The first layer needs no gradient for its input.
    pub fn flops_per_step(&self, epochs: u32) -> f64 {
        let forward = self.multiply_adds();
        let first: f64 = self.matrices().take(1).map(|layer| layer.multiply_adds()).sum();
        let backward = 2.0 * forward - first;
        2.0 * (forward + f64::from(epochs) * (forward + backward))
    }
}

#[cfg(test)]
pub mod tests {
    use serde_json::json;

    use super::*;

    /// The Nature CNN, on a frame of this side.
    pub fn nature(frame: i64, actions: i64) -> Result<Architecture> {
        let genes = json!({
            "channels1": 32, "kernel1": 8, "stride1": 4, "activation1": "relu",
            "channels2": 64, "kernel2": 4, "stride2": 2, "activation2": "relu",
            "channels3": 64, "kernel3": 3, "activation3": "relu", "frame": frame,
        });
        Architecture::new(&serde_json::from_value(genes)?, actions)
    }

    #[test]
    fn the_nature_cnn_has_its_known_size() {
        let net = nature(84, 6).unwrap();
        assert_eq!(net.features, 3136);
        assert_eq!(net.params(), 8_224 + 32_832 + 36_928 + 1_606_144 + 3_591);
        let layers = [3_276_800.0, 2_654_208.0, 1_806_336.0, 1_605_632.0, 3_584.0];
        assert_eq!(net.multiply_adds(), layers.iter().sum::<f64>());
        assert_eq!(net.flops_per_step(3), 2.0 * (10.0 * 9_346_560.0 - 3.0 * 3_276_800.0));
    }

    #[test]
    fn a_kernel_may_be_as_large_as_its_input() {
        assert_eq!(nature(42, 3).unwrap().features, 64);
    }
}
