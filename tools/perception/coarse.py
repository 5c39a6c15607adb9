"""A frame at half size, in which regions are four times as quick to find, and the way back to its own pixels."""

import numpy as np

from tools.geometry.camera import Observation
from tools.geometry.pose import Mask
from tools.perception.sighting import box_of

WIDEST = 900  # px: a narrower frame is left as it is


class Coarse:
    def __init__(self, full: Observation) -> None:
        self._full, self._step = full, -(-full.depth.shape[1] // WIDEST)
        self.view = full.thinned(self._step)

    def reduce(self, mask: Mask) -> Mask:
        return mask[:: self._step, :: self._step]

    def refine(self, mask: Mask) -> Mask:
        """Each pixel of the full frame goes with the one of the four samples around it that is most like it."""
        step, full, (height, width) = self._step, self._full, mask.shape
        if step == 1:
            return mask
        refined = mask.repeat(step, 0).repeat(step, 1)[: full.depth.shape[0], : full.depth.shape[1]]
        left, top, right, bottom = box_of(mask)
        left, top = max(left - 1, 0), max(top - 1, 0)
        padded = np.pad(mask[top : bottom + 1, left : right + 1], (0, 1), "edge").astype(np.uint8)
        corners = padded[:-1, :-1] + padded[1:, :-1] + padded[:-1, 1:] + padded[1:, 1:]
        v, u = np.nonzero((corners % 4 > 0).repeat(step, 0).repeat(step, 1))
        v, u = (v + top * step).clip(max=len(refined) - 1), (u + left * step).clip(max=refined.shape[1] - 1)
        rows = (v // step + np.array([[0], [0], [1], [1]])).clip(max=height - 1)
        columns = (u // step + np.array([[0], [1], [0], [1]])).clip(max=width - 1)
        shades = np.abs(self.view.colour[rows, columns] - full.colour[v, u].astype(np.int16)).sum(axis=2)
        nearest = (np.abs(self.view.depth[rows, columns] - full.depth[v, u]) / 0.004 + shades / 30).argmin(axis=0)
        refined[v, u] = mask[rows, columns][nearest, np.arange(len(v))] & full.valid[v, u]
        return refined
