"""What the finder has learned from generated scenes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.linalg import solve
from scipy.spatial.distance import cdist

from tools.geometry.pose import Array, unit
from tools.perception.descriptor import Descriptions
from tools.perception.screen import Screen

EXAMPLES_FILE = Path(__file__).with_name("examples.npz")
LOOK_WIDTH, SIZE_WIDTH, RIDGE = 0.8, 2.0, 0.05


@dataclass(frozen=True, eq=False)
class Examples:
    """Regions of generated scenes. Most are no whole object, which teaches what to reject."""

    names: list[str]
    descriptions: Descriptions
    screen: Screen
    weights: Array  # (n, names) of the kernel ridge regression, which takes seconds to solve and so is stored

    @classmethod
    def fit(cls, names: list[str], descriptions: Descriptions, screen: Screen, fits: Array) -> "Examples":
        """`fits` (n, names) runs from 0 to 1: how nearly each region is one whole object of that name."""
        stored = Descriptions(unit(_quantise(descriptions.looks)), descriptions.sizes)
        return cls(
            names, stored, screen, solve(_kernel(stored, stored) + RIDGE * np.eye(len(fits)), fits, assume_a="pos")
        )

    @classmethod
    def load(cls, path: Path = EXAMPLES_FILE) -> "Examples":
        with np.load(path) as file:
            described = Descriptions(unit(np.float32(file["looks"])), file["sizes"])
            return cls(file["names"].tolist(), described, Screen([file[f"arr_{i}"] for i in range(3)]), file["weights"])

    def save(self, path: Path = EXAMPLES_FILE) -> None:
        looks, sizes = _quantise(self.descriptions.looks), np.float32(self.descriptions.sizes)
        np.savez_compressed(
            path, *self.screen.layers, names=self.names, looks=looks, sizes=sizes, weights=np.float32(self.weights)
        )

    def predict(self, regions: Descriptions) -> Array:
        """(n, names) by kernel ridge regression, which falls to 0 for anything unlike every example."""
        return _kernel(regions, self.descriptions) @ self.weights


def _quantise(looks: Array) -> np.ndarray:
    return np.rint(looks / np.abs(looks).max(axis=1, keepdims=True) * 127).astype(np.int8)


def _kernel(a: Descriptions, b: Descriptions) -> Array:
    """k = exp(-|look_a - look_b|^2 / LOOK_WIDTH - |log size_a - log size_b|^2 / SIZE_WIDTH)"""
    sizes = cdist(np.log(a.sizes + 0.03), np.log(b.sizes + 0.03), "sqeuclidean")
    return np.exp(-(2 - 2 * a.looks @ b.looks.T) / LOOK_WIDTH - sizes / SIZE_WIDTH)
