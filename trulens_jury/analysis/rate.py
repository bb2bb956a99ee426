"""`estimate_rate`: the rate that people would find, by prediction-powered inference."""

import logging
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from trulens_jury.analysis.arrays import Floats, ratio
from trulens_jury.analysis.cells import Column, keys, numbers
from trulens_jury.analysis.labels import PAIR_LABELS, Scale, checked_scale, read_labels

logger = logging.getLogger("trulens_jury")

_FEWEST_LABELS = 2
# With fewer labels, the slope on the scores is mostly noise.
_FEWEST_FOR_SCORES = 20
_BY_CHANCE = 1e-3


class Estimate(NamedTuple):
    """A rate or a mean rating, and the ends of its confidence interval."""

    value: float
    low: float
    high: float


def estimate_rate(
    scores: Column,
    labels: Column | pd.DataFrame,
    confidence: float = 0.95,
    *,
    scale: Scale | None = None,
) -> Estimate:
    """The share of all the scored items to which people would give label 1.

    With `scale`, the labels are ratings, and the result is people's mean rating on that scale.
    `scores` is a Series indexed by item. `labels` is one too, or a table as for `calibrate`, of
    which only the `random` labels count. Several people's labels on one item are averaged.
    The labelled items must be a random sample of the scored ones.
    The interval holds however poor the scores are; good scores make it narrower.
    """
    if not isinstance(confidence, Real) or not 0 < confidence < 1:
        raise ValueError(f"confidence={confidence!r} is not a share. Pass one such as 0.95.")
    scale = checked_scale(scale)
    everyone, sample, truth = _read(scores, labels, scale)
    if _are_the_labels(sample, truth, everyone):
        logger.warning(
            "The labelled items' scores are the labels themselves, so only the labels are used. "
            "For a narrower interval, pass the jury's own scores: jury_score in run.decisions."
        )
        everyone, sample = np.zeros_like(everyone), np.zeros_like(sample)
    size, unlabelled = len(truth), 1 - len(truth) / len(everyone)
    slope, residuals = _regression(sample, truth)
    value = float(np.clip(truth.mean() + slope * (everyone.mean() - sample.mean()), 0, 1))
    reach = stdtrit(size - 1, (1 + confidence) / 2) ** 2 * unlabelled / size
    down, up = _distances(residuals, truth, reach)
    # The labels in hand are certain, whatever the rest would be.
    least = truth.sum() / len(everyone)
    ends = np.clip([value, value - down, value + up], least, least + unlabelled)
    low, high = scale or (0, 1)
    return Estimate(*(low + np.minimum(ends, 1) * (high - low)).tolist())


def _are_the_labels(sample: Floats, truth: Floats, everyone: Floats) -> bool:
    """As in a run's final scores, where overrides make the jury look flawless on the sample."""
    return bool(
        (sample == truth).all() and np.isin(everyone, (0, 1)).mean() ** len(truth) < _BY_CHANCE
    )


def _regression(scores: Floats, truth: Floats) -> tuple[float, Floats]:
    """The slope of labels on scores, and each label's error when it is left out of the fit."""
    scores, truth = scores - scores.mean(), truth - truth.mean()
    scatter = scores @ scores
    leverage = 1 / len(truth) + ratio(scores**2, scatter)
    if len(truth) < _FEWEST_FOR_SCORES or not leverage.max() < 0.99:
        return 0.0, truth
    slope = float(scores @ truth / scatter)
    return slope, (truth - slope * scores) / (1 - leverage)


def _distances(residuals: Floats, truth: Floats, reach: float) -> tuple[float, float]:
    """A score interval, as Wilson's is: the variance moves with the rate, as the skew says."""
    variance = residuals.var()
    skew = np.nan_to_num(ratio(((residuals - residuals.mean()) ** 3).mean(), variance))
    # The better the scores, the fewer errors the variance rests on: add two imagined ones.
    explained = 1 - np.nan_to_num(ratio(variance, truth.var()), nan=1)
    variance += 2 * max(float(explained), 0) * _error_size(truth) ** 2 / len(truth)
    shift = float(reach * skew / 2)
    half = float(np.sqrt(reach * variance + shift**2))
    # Errors of a kind that the sample happened to miss.
    unseen = reach / (1 + reach)
    return max(half - shift, unseen), max(half + shift, unseen)


def _error_size(truth: Floats) -> float:
    """The size of a bad miss: all the way for yes or no, and two deviations for ratings."""
    return 1.0 if np.isin(truth, (0, 1)).all() else min(2 * float(truth.std()), 1.0)


def _as_table(labels: Column) -> pd.DataFrame:
    table = pd.DataFrame({"item": labels.index, "label": labels.to_numpy(object)}, dtype=object)
    return table.assign(annotator=table.groupby(np.array(keys(labels.index))).cumcount())


def _read(
    scores: Column, labels: Column | pd.DataFrame, scale: Scale | None
) -> tuple[Floats, Floats, Floats]:
    if not isinstance(scores, pd.Series):
        raise TypeError(
            "scores must be a Series indexed by item, "
            "such as run.decisions.set_index('item')['jury_score']."
        )
    items = keys(scores.index)
    if len(set(items)) < len(items):
        raise ValueError("The scores have duplicate items. Pass the jury's one score for each.")
    table = _as_table(labels) if isinstance(labels, pd.Series) else labels
    said = read_labels(table, items, scale, PAIR_LABELS).labels
    said = said.where(said.random)
    if len(said.rows) < _FEWEST_LABELS:
        raise ValueError(
            f"Too few labels: an interval needs {_FEWEST_LABELS} random ones, and there are "
            f"{len(said.rows)}. Label about 150 random items."
        )
    values = numbers(scores, "score", most=1)
    # Any guess for an item with no score keeps the estimate valid, if it ignores the labels.
    known = ~np.isnan(values)
    values = np.where(known, values, values[known].mean() if known.any() else 0)
    return values, values[said.rows], said.values
