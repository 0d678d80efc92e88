//! The trainer's actor-critic net, which can take the weights that the trainer saved.

use super::body;
use crate::space::pong::{Layer, Net, STACK};

pub fn module(net: &Net) -> String {
    let (mut layers, mut steps, mut inputs) = (Vec::new(), Vec::new(), STACK);
    for (number, Layer { channels, kernel, stride, activation }) in (1..).zip(&net.layers) {
        let layer = format!("nn.Conv2d({inputs}, {channels}, {kernel}, stride={stride})");
        layers.push(format!("self.conv{number} = {layer}"));
        steps.push(format!("x = functional.{activation}(self.conv{number}(x))"));
        inputs = *channels;
    }
    format!(
        include_str!("pong.py.in"),
        stack = STACK,
        frame = net.frame,
        actions = net.actions,
        features = net.features(),
        units = net.units,
        layers = body(&layers),
        steps = body(&steps),
    )
}
