"""Describes cells to the network, in terms that do not depend on how vertices are numbered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

SLOTS = 7
OPS = ("input", "conv3x3-bn-relu", "conv1x1-bn-relu", "maxpool3x3", "output")
INPUT, CONV_3X3, CONV_1X1, POOL, OUTPUT = range(len(OPS))
UNUSED = -1


@dataclass(frozen=True)
class Graphs:
    """Cells padded to seven slots, with the input in the first and the output in the last."""

    edges: NDArray[np.bool_]  # cell, from, to
    ops: NDArray[np.int8]  # cell, slot
    params: NDArray[np.int64]  # cell

    @classmethod
    def parse(cls, adjacency: Sequence[str], ops: Sequence[str], params: Sequence[int]) -> "Graphs":
        """Reads upper-triangular matrices, as row-major digits, and comma-separated ops."""
        edges = np.zeros((len(ops), SLOTS, SLOTS), dtype=np.bool_)
        codes = np.full((len(ops), SLOTS), UNUSED, dtype=np.int8)
        sizes = np.array([text.count(",") + 1 for text in ops])
        for size in np.unique(sizes):
            rows = np.flatnonzero(sizes == size)
            slots = np.array([*range(size - 1), SLOTS - 1])
            digits = np.frombuffer("".join(adjacency[int(row)] for row in rows).encode(), np.uint8)
            edges[np.ix_(rows, slots, slots)] = digits.reshape(len(rows), size, size) == ord("1")
            names = [ops[int(row)].split(",") for row in rows]
            codes[np.ix_(rows, slots)] = [list(map(OPS.index, cell)) for cell in names]
        if np.tril(edges).any():
            raise ValueError("adjacency matrices must be upper-triangular")
        return cls(edges, codes, np.array(params, dtype=np.int64))

    def __len__(self) -> int:
        return len(self.ops)

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Graphs":
        return Graphs(self.edges[rows], self.ops[rows], self.params[rows])


def vertex_features(graphs: Graphs) -> Floats:
    """Returns numbers of roughly unit size, by cell, slot and feature."""
    edges, ops = graphs.edges, graphs.ops
    share = _channel_shares(edges)
    columns: list[NDArray[Any]] = [ops == op for op in range(len(OPS))]
    columns += [edges[:, 0, :], edges[:, :, -1], edges.sum(1) / 2, edges.sum(2) / 2]
    columns += [share, np.log(share), *(share * (ops == op) for op in (CONV_3X3, CONV_1X1, POOL))]
    columns += _path_features(edges, ops)
    mirrored = _path_features(edges[:, ::-1, ::-1].transpose(0, 2, 1), ops[:, ::-1])
    columns += [column[:, ::-1] for column in mirrored]
    whole_cell = [np.log(graphs.params / 5e6), edges[:, 0, -1], edges[:, 1:, -1].sum(1) / 2]
    columns += [np.broadcast_to(column[:, None], ops.shape) for column in whole_cell]
    return np.stack(columns, axis=2, dtype=np.float32)


def _channel_shares(edges: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Returns each vertex's fraction of the cell's channels.

    The inner vertices that feed the output are concatenated, so they split the channels evenly.
    Every other inner vertex is as wide as its widest successor, hence equally wide.
    """
    share = np.ones(edges.shape[:2])
    share[:, 1:-1] /= np.maximum(edges[:, 1:, -1].sum(1, keepdims=True), 1)
    return share


def _path_features(edges: NDArray[np.bool_], ops: NDArray[np.int8]) -> list[NDArray[Any]]:
    """Summarises the paths from the first slot to each vertex.

    Gives their number, and the fewest, mean and most vertices of each kind along them.
    """
    kinds = [(CONV_3X3,), (CONV_1X1,), (POOL,), (CONV_3X3, CONV_1X1), (CONV_3X3, POOL)]
    kinds.append((CONV_3X3, CONV_1X1, POOL))
    counted = np.stack([np.isin(ops, kind) for kind in kinds], axis=2, dtype=np.float32)
    paths = np.ones(ops.shape, dtype=np.float32)
    fewest, mean, most = (np.zeros_like(counted) for _ in range(3))
    for slot in range(1, SLOTS):
        feeds = edges[:, :slot, slot, None]
        arriving = feeds * paths[:, :slot, None]
        total = np.maximum(arriving.sum(1), 1)
        paths[:, slot] = total[:, 0]
        fewest[:, slot] = counted[:, slot] + np.where(feeds, fewest[:, :slot], SLOTS).min(1)
        mean[:, slot] = counted[:, slot] + (arriving * mean[:, :slot]).sum(1) / total
        most[:, slot] = counted[:, slot] + (feeds * most[:, :slot]).max(1)
    lengths = np.concatenate([fewest, mean, most], axis=2) / 2
    return [np.log(paths), *lengths.transpose(2, 0, 1)]
