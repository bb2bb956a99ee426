"""Scores on a common scale, and who moves with whom."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trulens_jury.analysis.arrays import Floats, Ints
from trulens_jury.rules.calibration_model import Curve

_MOST_ROUNDS = 20
_TOLERANCE = 2e-3
# Added to the diagonal, so that jurors who copy each other leave the covariance invertible.
_JITTER = 1e-4


class Features(NamedTuple):
    curves: list[Curve]
    # Scores through their curves. A missing one is what the item's other votes predict.
    values: Floats
    covariance: Floats


def features_of(scores: Floats, knots: Sequence[Floats], heights: Sequence[Floats]) -> Features:
    """Each column of `scores` through its curve, which is scaled to give mean 0 and variance 1."""
    raw = through(scores, knots, heights)
    middle, size = np.nanmean(raw, axis=0), np.maximum(np.nanstd(raw, axis=0), 1e-9)
    values, covariance = _completed((raw - middle) / size)
    mean, spread = values.mean(axis=0), np.sqrt(covariance.diagonal())
    centres, scales = middle + size * mean, size * spread
    curves = [
        Curve(tuple(at.tolist()), tuple(((height - centre) / scale).tolist()))
        for at, height, centre, scale in zip(knots, heights, centres, scales, strict=True)
    ]
    return Features(curves, (values - mean) / spread, covariance / np.outer(spread, spread))


def through(scores: Floats, knots: Sequence[Floats], heights: Sequence[Floats]) -> Floats:
    return np.column_stack(list(map(np.interp, scores.T, knots, heights, strict=True)))


def _completed(raw: Floats) -> tuple[Floats, Floats]:
    """Expectation-maximisation for a normal distribution with values missing at random."""
    size, width = raw.shape
    missing = np.isnan(raw)
    counts = missing.sum(axis=1)
    # Items that miss the same number of votes are solved in one batch.
    batches: list[tuple[Ints, Ints]] = []
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        batches.append((rows, np.nonzero(missing[rows])[1].reshape(-1, count)))
    values, covariance = np.where(missing, 0.0, raw), np.eye(width)
    for _ in range(_MOST_ROUNDS):
        mean, precision = values.mean(axis=0), np.linalg.inv(covariance)
        pull = np.where(missing, 0.0, raw - mean) @ precision
        unseen = np.zeros(width * width)
        for rows, gaps in batches:
            cells = gaps[:, :, None] * width + gaps[:, None, :]
            spread = np.linalg.inv(precision.ravel()[cells])
            shift = np.einsum("rab,rb->ra", spread, pull[rows[:, None], gaps])
            values[rows[:, None], gaps] = mean[gaps] - shift
            unseen += np.bincount(cells.ravel(), spread.ravel(), width * width)
        centred, before = values - values.mean(axis=0), covariance
        # One imagined item on which jurors are independent steadies a small sample.
        scatter = centred.T @ centred + unseen.reshape(width, width) + np.eye(width)
        covariance = scatter / (size + 1) + _JITTER * np.eye(width)
        if np.abs(covariance - before).max() < _TOLERANCE:
            break
    return values, covariance
