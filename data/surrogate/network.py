"""A small message-passing network that predicts several partly known targets at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from surrogate.features import SLOTS, UNUSED, Floats, Graphs, vertex_features

WIDTH = 48
ROUNDS = 3
HEAD_WIDTH = 128
BATCH = 128
MAX_EPOCHS = 40
MAX_STEPS = 15_000
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.05
# Keeps an easy target's shrinking errors from drowning out the others' gradients.
MIN_SCALE = 0.03
CHUNK = 512


class Dense:
    """An affine layer that remembers its input, for the backward pass."""

    def __init__(self, inputs: int, outputs: int, gain: float, rng: np.random.Generator) -> None:
        # The last row is the bias.
        self.weights = np.zeros((inputs + 1, outputs), dtype=np.float32)
        self.weights[:-1] = rng.normal(0, gain / np.sqrt(inputs), (inputs, outputs))
        self.gradient = np.zeros_like(self.weights)

    def forward(self, x: Floats) -> Floats:
        self._input = x.reshape(-1, x.shape[-1])
        y = self._input @ self.weights[:-1]
        y += self.weights[-1]
        return y.reshape(*x.shape[:-1], -1)

    def backward(self, dy: Floats) -> Floats:
        flat = dy.reshape(-1, dy.shape[-1])
        self.gradient[:-1] = self._input.T @ flat
        self.gradient[-1] = flat.sum(0)
        return (flat @ self.weights[:-1].T).reshape(*dy.shape[:-1], -1)


class Perceptron:
    """Two layers with a ReLU between them."""

    def __init__(self, inputs: int, hidden: int, outputs: int, rng: np.random.Generator) -> None:
        self.layers = (Dense(inputs, hidden, 1.0, rng), Dense(hidden, outputs, 0.3, rng))

    def forward(self, x: Floats) -> Floats:
        self._hidden = np.maximum(self.layers[0].forward(x), 0)
        return self.layers[1].forward(self._hidden)

    def backward(self, dy: Floats) -> Floats:
        return self.layers[0].backward(self.layers[1].backward(dy) * (self._hidden > 0))


class Network:
    """Passes messages along and against the edges, then reads the input, output and mean vertex."""

    def __init__(self, features: int, outputs: int, rng: np.random.Generator) -> None:
        self._embed = Dense(features, WIDTH, 1.0, rng)
        self._rounds = [Perceptron(3 * WIDTH, WIDTH, WIDTH, rng) for _ in range(ROUNDS)]
        self._head = Perceptron(3 * WIDTH, HEAD_WIDTH, outputs, rng)
        blocks = [*self._rounds, self._head]
        self.layers = [self._embed, *(layer for block in blocks for layer in block.layers)]

    def forward(self, graphs: Graphs, features: Floats) -> Floats:
        cells = len(graphs)
        edges = graphs.edges.astype(np.float32)
        itself = np.broadcast_to(np.eye(SLOTS, dtype=np.float32), edges.shape)
        # Three rows a vertex: they pick itself, its successors and its predecessors.
        gather = np.stack([itself, edges / 2, edges.transpose(0, 2, 1) / 2], axis=2)
        self._gather = gather.reshape(cells, 3 * SLOTS, SLOTS)
        used = (graphs.ops != UNUSED).astype(np.float32)
        self._read = np.stack([itself[:, 0], itself[:, -1], used / SLOTS], axis=1)

        state = self._embed.forward(features)
        for block in self._rounds:
            state = state + block.forward((self._gather @ state).reshape(cells, SLOTS, -1))
        return self._head.forward((self._read @ state).reshape(cells, -1))

    def backward(self, dy: Floats) -> None:
        """Sets every layer's gradient, given the loss's gradient at the last forward pass."""
        cells = len(dy)
        dstate = self._read.transpose(0, 2, 1) @ self._head.backward(dy).reshape(cells, -1, WIDTH)
        scatter = np.ascontiguousarray(self._gather.transpose(0, 2, 1))
        for block in reversed(self._rounds):
            dstate += scatter @ block.backward(dstate).reshape(cells, -1, WIDTH)
        self._embed.backward(dstate)


class AdamW:
    """Adam with decoupled weight decay."""

    def __init__(self, layers: list[Dense]) -> None:
        self._moments = [
            (layer, np.zeros_like(layer.weights), np.zeros_like(layer.weights)) for layer in layers
        ]
        self._steps = 0

    def step(self, rate: float) -> None:
        self._steps += 1
        debiased = rate * (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for layer, mean, square in self._moments:
            # The tiny terms keep an idle unit's moments out of the slow subnormal range.
            mean += 0.1 * (layer.gradient - mean) + 1e-20
            square += 0.01 * (layer.gradient**2 - square) + 1e-20
            layer.weights *= 1 - rate * WEIGHT_DECAY
            layer.weights -= debiased * mean / (np.sqrt(square) + 1e-8)


@dataclass(frozen=True)
class Ensemble:
    """Networks that give each target's median, and the typical distance from it."""

    networks: list[Network]
    centre: NDArray[np.float64]
    unit: NDArray[np.float64]

    @classmethod
    def fit(
        cls,
        graphs: Graphs,
        targets: NDArray[np.float64],
        weights: NDArray[np.float64],
        members: int,
        seed: int,
    ) -> "Ensemble":
        """Fits `targets`, by cell and target, NaN where unknown; `weights` has one a target."""
        centre, unit = np.nanmedian(targets, axis=0), np.nanstd(targets, axis=0) + 1e-9
        standard = ((targets - centre) / unit).astype(np.float32)
        known = (~np.isnan(standard) * weights).astype(np.float32)
        features = np.concatenate([vertex_features(chunk) for chunk in _chunks(graphs)])
        networks = [
            _train(graphs, features, np.nan_to_num(standard), known, rng)
            for rng in np.random.default_rng(seed).spawn(members)
        ]
        return cls(networks, centre, unit)

    def predict(self, graphs: Graphs) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Returns the medians and the typical distances, each by cell and target."""
        outputs = []
        for chunk in _chunks(graphs):
            features = vertex_features(chunk)
            outputs.append(np.mean([net.forward(chunk, features) for net in self.networks], axis=0))
        median, log_scale = np.split(np.concatenate(outputs), 2, axis=1)
        return self.centre + self.unit * median, self.unit * (MIN_SCALE + np.exp(log_scale))


def _chunks(graphs: Graphs) -> list[Graphs]:
    return [graphs[start : start + CHUNK] for start in range(0, len(graphs), CHUNK)]


def _train(
    graphs: Graphs, features: Floats, targets: Floats, weights: Floats, rng: np.random.Generator
) -> Network:
    network = Network(features.shape[2], 2 * targets.shape[1], rng)
    optimiser = AdamW(network.layers)
    batches = -(-len(graphs) // BATCH)
    steps = min(MAX_STEPS, MAX_EPOCHS * batches)
    for step in range(steps):
        if step % batches == 0:
            epoch = np.array_split(rng.permutation(len(graphs)), batches)
        rows = epoch[step % batches]
        output = network.forward(graphs[rows], features[rows])
        network.backward(_loss_gradient(output, targets[rows], weights[rows]))
        progress = (step + 1) / steps
        optimiser.step(LEARNING_RATE * min(progress / 0.03, 1 - progress))
    return network


def _loss_gradient(output: Floats, targets: Floats, weights: Floats) -> Floats:
    """Differentiates a smoothed Laplace likelihood, which diverged runs barely disturb.

    The loss is sqrt(1 + r**2) + ln(scale), where r is the error divided by the scale.
    """
    median, log_scale = np.split(output, 2, axis=1)
    excess = np.exp(np.minimum(log_scale, 5))
    scale = MIN_SCALE + excess
    r = (median - targets) / scale
    slope = r / np.sqrt(1 + r * r)
    dscale = np.maximum(1 - slope * r, -10) * excess / scale
    gradient = np.concatenate([weights * slope / scale, weights * dscale], axis=1)
    return np.asarray(gradient / len(output))
