"""The cross-entropy method, and Li and Yao's use of it over an object's pixels."""

from typing import Literal

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from tools.affordance.learner import Outcome
from tools.errors import BadInput, UnknownName
from tools.geometry.pose import Array, Mask


class CrossEntropy:
    """A Gaussian that moves after every `samples` outcomes, to the best `elites` of them:

    mean <- mean of the elites        S <- (1 - alpha) S + alpha S_elites
    """

    def __init__(self, mean: Array, covariance: Array, rng: Generator, samples: int, elites: int, alpha: float) -> None:
        if not 2 <= elites <= samples:
            raise BadInput(f"The elites must number from 2 to the {samples} samples, not {elites}.")
        self.mean, self.covariance, self._rng = mean, covariance, rng
        self.samples, self.elites, self.alpha = samples, elites, alpha
        self.iteration = 0  # those completed
        self._batch: list[tuple[Array, float]] = []
        self._best: Array | None = None  # the best sample that ever stood out from its batch
        self._best_score = -np.inf

    @property
    def told(self) -> int:
        return self.iteration * self.samples + len(self._batch)

    def draw(self) -> Array:
        return self._rng.multivariate_normal(self.mean, self.covariance)

    def tell(self, contact: Array, outcome: Outcome | float | None) -> None:
        score = outcome.score if isinstance(outcome, Outcome) else outcome
        self._batch.append((contact, -np.inf if score is None else score))
        if len(self._batch) == self.samples:
            samples, scores = (np.array(column) for column in zip(*self._batch, strict=True))
            scores = scores.round(3)
            if scores.max() > max(np.median(scores), self._best_score):
                self._best, self._best_score = samples[scores.argmax()], scores.max()
            elites = samples[np.lexsort((self._tie_break(samples), -scores))[: self.elites]]
            self.mean = elites.mean(axis=0)
            self.covariance = (1 - self.alpha) * self.covariance + self.alpha * np.cov(elites.T, bias=True)
            self.iteration, self._batch = self.iteration + 1, []

    def _tie_break(self, samples: Array) -> Array:
        """Lowest first. Most strokes move nothing and score the same; picking among them by chance is a random walk."""
        return np.zeros(len(samples)) if self._best is None else np.linalg.norm(samples - self._best, axis=1)


class CEM(CrossEntropy):
    """A Gaussian over pixels (u, v) that starts at a random point of the mask or of its box.

    In iteration i of T, counted from 1, a sample is uniform over the region with probability 2 (T - i) / T^2.
    """

    def __init__(
        self,
        mask: Mask,
        rng: Generator,
        region: Literal["mask", "box"] = "mask",
        iterations: int = 20,
        samples: int = 20,
        elites: int = 10,
        alpha: float = 0.9,
    ) -> None:
        if region not in ("mask", "box"):
            raise UnknownName("region", region, ("mask", "box"))
        if not mask.any():
            raise BadInput("The mask is empty.")
        self._pixels = np.argwhere(mask)[:, ::-1].astype(float)
        if region == "box":
            (left, top), (right, bottom) = self._pixels.min(axis=0), self._pixels.max(axis=0)
            self._pixels = np.mgrid[left : right + 1, top : bottom + 1].reshape(2, -1).T
        self._shape, self.iterations = mask.shape, iterations
        super().__init__(rng.choice(self._pixels), np.diag(self._pixels.var(axis=0) + 1), rng, samples, elites, alpha)

    @property
    def exploration(self) -> float:
        return 2 * (self.iterations - self.iteration - 1) / self.iterations**2

    def ask(self) -> Array | None:
        if self.iteration == self.iterations:
            return None
        if self._rng.random() < self.exploration:
            return self._rng.choice(self._pixels)
        return self.draw().clip(0, np.array(self._shape[::-1]) - 1)

    def _tie_break(self, samples: Array) -> Array:
        if self._best is not None:
            return super()._tie_break(samples)
        # Until something has moved, stay on the region and stay wide.
        off_region = KDTree(self._pixels).query(samples)[0]
        return 4 * off_region - np.linalg.norm(samples - self.mean, axis=1)

    def heat_map(self) -> Array:
        """(h, w): the Gaussian's density, 1 at its mean."""
        offset = np.moveaxis(np.indices(self._shape)[::-1], 0, -1) - self.mean
        precision = np.linalg.inv(self.covariance + 4 * np.eye(2))  # a collapsed Gaussian should stay visible
        return np.exp(-0.5 * np.sum(offset @ precision * offset, axis=-1))


class Uniform(CEM):
    """The baseline that never learns: every sample is uniform over the region."""

    @property
    def exploration(self) -> float:
        return 1.0
