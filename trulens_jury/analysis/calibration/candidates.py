"""A way of combining votes that the labels may favour, and the simplest one: the plain mean."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from trulens_jury.analysis.arrays import Floats
from trulens_jury.analysis.calibration.regression import (
    Sample,
    regression,
)
from trulens_jury.analysis.calibration.shapes import Shapes
from trulens_jury.analysis.labels import Labels
from trulens_jury.rules.calibration_model import log_odds_of

# Prior standard deviations, in log-odds.
INTERCEPT_SPREAD, CONSENSUS_SPREAD = 3.0, 1.5


class Task(NamedTuple):
    """All that a fit needs but the labels."""

    shapes: Shapes
    # Every juror's plain mean on each item, less the threshold at which it turns positive.
    plain_margins: Floats
    threshold: float
    is_rating: bool
    # Columns of the shapes that are known without asking anyone.
    given: Sequence[int]


class Candidate(NamedTuple):
    log_odds: Floats
    # For each juror, the heights of its share of the log-odds, turned so that they rise.
    heights: list[Floats]
    evidence: float


def plain_mean(
    task: Task, jurors: list[int], labels: Labels, sample: Sample, cut: float | None
) -> Candidate:
    """With a `cut`, it gets there just where the mean reaches the threshold."""
    margins = task.plain_margins
    slope = CONSENSUS_SPREAD / max(margins.std(), 1e-6)
    at_threshold, spreads = 0.0, np.array([1.0, INTERCEPT_SPREAD])
    if cut is not None:
        at_threshold, spreads[1] = log_odds_of(cut, sample.link), 0
        if task.is_rating:
            # The mean itself, with nothing left to learn.
            slope, spreads[0] = 4, 0
    line = slope * margins[labels.rows]
    design = np.column_stack([line, np.ones(len(line))]) * spreads
    found, evidence = regression(design, at_threshold + line, sample)
    steeper, shift = found * spreads
    slope *= max(1 + steeper, 0.1)
    sizes = slope * np.nanstd(task.shapes.scores, axis=0) / len(jurors)
    heights = [sizes[juror] * task.shapes.each[juror].straight for juror in jurors]
    # A mean that runs against the labels is no candidate.
    evidence = evidence if steeper > -1 else -np.inf
    return Candidate(at_threshold + shift + slope * margins, heights, evidence)


def chance_of_second(first: Candidate, second: Candidate, prior_odds: float) -> float:
    """The chance that `second` is the right one of the two."""
    return float(expit(second.evidence + np.log(prior_odds) - first.evidence))


def between(first: Candidate, second: Candidate, share: float) -> Candidate:
    def mixed(one: Floats, other: Floats) -> Floats:
        return (1 - share) * one + share * other

    heights = list(map(mixed, first.heights, second.heights, strict=True))
    evidence = logsumexp([first.evidence, second.evidence], b=[1 - share, share])
    return Candidate(mixed(first.log_odds, second.log_odds), heights, evidence)
