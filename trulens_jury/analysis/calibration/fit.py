"""A fitted model, and the nearest one that hears fewer jurors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trulens_jury.analysis.arrays import Floats
from trulens_jury.analysis.calibration.features import Features
from trulens_jury.analysis.calibration.regression import expected
from trulens_jury.rules.calibration_model import Link, caution


class Fit(NamedTuple):
    """Log-odds as a linear function of some columns of the features."""

    features: Features
    columns: list[int]
    weights: Floats
    intercept: float
    link: Link
    cut: float
    # The plain mean's part in it, from 0 to 1.
    plainness: float

    def log_odds(self, values: Floats) -> Floats:
        return np.asarray(self.intercept + values[:, self.columns] @ self.weights)

    def scores(self, values: Floats) -> Floats:
        return expected(self.log_odds(values), self.link)

    @property
    def shared(self) -> Floats:
        """The covariance of each feature with the log-odds."""
        return np.asarray(self.features.covariance[:, self.columns] @ self.weights)

    def narrowed(self, columns: Sequence[int]) -> Fit:
        """The nearest fit that hears only `columns`."""
        kept, shared = list(columns), self.shared
        weights = np.linalg.solve(self.features.covariance[np.ix_(kept, kept)], shared[kept])
        doubt = float(shared[self.columns] @ self.weights - shared[kept] @ weights)
        scale = caution(max(doubt, 0), self.link)
        return self._replace(
            columns=kept, weights=scale * weights, intercept=scale * self.intercept
        )

    def pruned(self, given: Sequence[int], negligible: float) -> Fit:
        """Without jurors who together add a `negligible` share of the variance. `given` stays."""
        kept, shared = [each for each in self.columns if each not in given], self.shared
        allowance = negligible * (1 - self.plainness) * shared[self.columns] @ self.weights
        while len(kept) > 1:
            heard = [*kept, *given]
            precision = np.linalg.inv(self.features.covariance[np.ix_(heard, heard)])
            losses = ((precision @ shared[heard]) ** 2 / precision.diagonal())[: len(kept)]
            allowance -= losses.min()
            if allowance < 0:
                break
            del kept[losses.argmin()]
        return self.narrowed([*kept, *given])
