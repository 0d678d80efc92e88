//! Feature extractors for Pong: three convolutions without padding, and a dense layer.

use super::{Design, Diagram, Gene, GeneSpace, Genome, Space, Value};

const ACTIVATIONS: [&str; 3] = ["relu", "gelu", "celu"];
/// The screens that a net sees at once.
pub(crate) const STACK: usize = 4;
/// In `pong`, the most multiply-adds a frame. The Nature CNN has 9,345,024.
const MAX_MULTIPLY_ADDS: usize = 10_000_000;

/// The space of Cuccinello (2021): stride 1, 84×84 frames and six actions. It needs a GPU.
pub fn thesis() -> GeneSpace {
    let layer = |layer| {
        [
            Gene::choice(format!("channels{layer}"), (1..=7).map(|power| 1usize << power)),
            Gene::choice(format!("kernel{layer}"), (0..=6).map(|power| 1usize << power)),
            Gene::choice(format!("activation{layer}"), ACTIVATIONS),
        ]
    };
    space("pong/thesis", (1..=3).flat_map(layer).collect(), Nets::Thesis)
}

/// A space with strides and a cap on compute, which holds the Nature CNN and suits a CPU.
pub fn strided() -> GeneSpace {
    let layers: [[&[usize]; 3]; 3] = [
        [&[8, 16, 32], &[4, 6, 8], &[2, 4]],
        [&[16, 32, 64], &[2, 3, 4], &[1, 2]],
        [&[16, 32, 64], &[2, 3], &[1, 2]],
    ];
    let mut genes = Vec::new();
    for (layer, choices) in (1..).zip(layers) {
        let sizes = ["channels", "kernel", "stride"].into_iter().zip(choices);
        genes.extend(sizes.map(|(name, choices)| {
            Gene::choice(format!("{name}{layer}"), choices.iter().copied())
        }));
        genes.push(Gene::choice(format!("activation{layer}"), ACTIVATIONS));
    }
    genes.extend([Gene::choice("units", [128, 256, 512]), Gene::choice("frame", [42, 84])]);
    space("pong", genes, Nets::Strided)
}

fn space(name: &str, genes: Vec<Gene>, nets: Nets) -> GeneSpace {
    GeneSpace::new(name, genes).expect("these genes are allowed").designed_by(nets)
}

#[derive(Clone, Copy, PartialEq)]
enum Nets {
    Thesis,
    Strided,
}

pub(crate) struct Layer {
    pub channels: usize,
    pub kernel: usize,
    pub stride: usize,
    pub activation: String,
}

pub(crate) struct Net {
    pub layers: [Layer; 3],
    pub units: usize,
    pub frame: usize,
    pub actions: usize,
}

/// The net of a genome, if its space is one of these two.
pub(crate) fn net(space: &dyn Space, genome: &Genome) -> Option<Net> {
    // A table of the user's genes may have any name, but it has no facts.
    let nets = match space.name() {
        _ if space.facts().is_empty() => return None,
        "pong" => Nets::Strided,
        "pong/thesis" => Nets::Thesis,
        _ => return None,
    };
    Some(nets.read(&space.values(genome)))
}

/// A net's size, as `docs/pong.md` defines it and the trainer reports it.
struct Size {
    params: usize,
    multiply_adds: usize,
    features: usize,
}

impl Nets {
    fn read(self, values: &[Value]) -> Net {
        let number = |at: usize| values[at].number().unwrap_or_default() as usize;
        let strided = self == Self::Strided;
        let width = if strided { 4 } else { 3 };
        let layers = [0, width, 2 * width].map(|at| Layer {
            channels: number(at),
            kernel: number(at + 1),
            stride: if strided { number(at + 2) } else { 1 },
            activation: values[at + width - 1].to_string(),
        });
        match strided {
            true => Net { layers, units: number(12), frame: number(13), actions: 3 },
            false => Net { layers, units: 512, frame: 84, actions: 6 },
        }
    }
}

impl Net {
    /// The inputs of a valid net's dense layer.
    pub fn features(&self) -> usize {
        self.size().map_or(0, |size| size.features)
    }

    fn size(&self) -> Result<Size, String> {
        let (mut inputs, mut side) = (STACK, self.frame);
        let mut size = Size { params: 0, multiply_adds: 0, features: 0 };
        let mut add = |inputs: usize, outputs: usize, places: usize| {
            size.params += (inputs + 1) * outputs;
            size.multiply_adds += inputs * outputs * places;
        };
        for (number, &Layer { channels, kernel, stride, .. }) in (1..).zip(&self.layers) {
            let room = side.checked_sub(kernel);
            side = room.ok_or_else(|| {
                format!("kernel{number} is {kernel}, but its input is only {side} wide")
            })? / stride
                + 1;
            add(inputs * kernel * kernel, channels, side * side);
            inputs = channels;
        }
        let features = inputs * side * side;
        add(features, self.units, 1);
        // The policy and the value.
        add(self.units, self.actions + 1, 1);
        Ok(Size { features, ..size })
    }
}

impl Design for Nets {
    fn flaw(&self, values: &[Value]) -> Option<String> {
        let net = self.read(values);
        let is_too_wide =
            |layer: &Layer| *self == Self::Thesis && 2 * layer.kernel > layer.channels;
        match (net.layers.iter().position(is_too_wide).map(|index| index + 1), net.size()) {
            (Some(number), _) => Some(format!("kernel{number} is more than half of channels{number}")),
            (_, Err(flaw)) => Some(flaw),
            (_, Ok(Size { multiply_adds, .. })) => (*self == Self::Strided && multiply_adds > MAX_MULTIPLY_ADDS)
                .then(|| format!("it takes {multiply_adds} multiply-adds a frame, and the most allowed is {MAX_MULTIPLY_ADDS}")),
        }
    }

    fn facts(&self) -> &[&'static str] {
        &["params", "multiply_adds"]
    }

    fn fact(&self, values: &[Value], name: &str) -> Value {
        let size = self.read(values).size();
        size.map_or(0, |size| if name == "params" { size.params } else { size.multiply_adds })
            .into()
    }

    fn diagram(&self, values: &[Value]) -> Diagram {
        let Net { layers, units, frame, actions } = self.read(values);
        let layers = layers.map(|Layer { channels, kernel, stride, activation }| {
            format!("conv {channels} × {kernel}×{kernel}, stride {stride}, {activation}")
        });
        let heads = [format!("dense {units}, relu"), format!("{actions} actions and the value")];
        let nodes =
            [&[format!("{STACK} screens of {frame}×{frame}")][..], &layers, &heads].concat();
        Diagram { edges: (1..nodes.len()).map(|node| (node - 1, node)).collect(), nodes }
    }
}
