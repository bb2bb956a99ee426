"""Plans cheapest polling: whom to ask in which order, and when to stop.

It needs no labels. Stopping early is scored against what the whole panel would have said, on
every item that has votes.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats.qmc import MultivariateNormalQMC

from trulens_jury.analysis.arrays import Floats, Ints
from trulens_jury.analysis.calibration.fit import Fit
from trulens_jury.analysis.calibration.goals import Goal
from trulens_jury.analysis.calibration.menu import Menu
from trulens_jury.rules.calibration import Stop

# The merit that cheapest polling gives up: at most, and for an e-fold saving.
_SLACK = 0.01
_MERIT_FOR_COST = 0.05
# Exchange rates between a wrong decision and the price of the whole panel. The last never
# asks a second juror.
_THRIFTS = np.append(np.geomspace(1e-3, 30, 36), 1e9)
_NEVER = 1e3
_IMAGINED = 1024
_SIZES_IN_BUDGET = (6, 3, 2, 1)
# Standard errors between the planned cost and the budget: later items will differ a little.
_BUDGET_MARGIN = 6.0


class Plans(NamedTuple):
    """For one order of asking, a stopping rule at each thrift. Arrays have a row a thrift."""

    order: list[int]
    below: Floats
    above: Floats
    merits: Floats
    calls: Floats
    costs: Floats
    cost_errors: Floats

    def stops(self, thrift: int) -> tuple[Stop, ...]:
        return tuple(
            map(Stop, self.below[thrift].tolist(), self.above[thrift].tolist(), strict=True)
        )


class Planner:
    def __init__(
        self,
        fit: Fit,
        menu: Menu,
        goal_for: Callable[[Floats], Goal],
        budget: float | None,
        *,
        symmetric: bool,
    ) -> None:
        self.fit, self._menu, self._budget, self._symmetric = fit, menu, budget, symmetric
        self._values = _with_imagined(fit)
        self._goal = goal_for(fit.scores(self._values))
        self._best_merit = self._goal.merit(fit.log_odds(self._values))
        jurors = [column for column in fit.columns if column not in menu.given]
        # Free jurors still take time, so every call costs a little.
        self._least = 0.002 * menu.prices[jurors].mean() or 1
        efforts = menu.prices + self._least
        self._efforts = efforts / efforts[jurors].sum()

    def best(self) -> tuple[Plans, int]:
        """The plan that agrees best within the budget, or else the best value that loses little."""
        budget = np.inf if self._budget is None else self._budget
        sizes = [None] if self._budget is None else _SIZES_IN_BUDGET
        orders = self._menu.orders(self.fit, self._efforts, budget)
        options = map(self.plans, dict.fromkeys(each[:size] for each in orders for size in sizes))
        plans = min(options, key=lambda each: self.choice(each)[0])
        return plans, self.choice(plans)[1]

    def choice(self, plans: Plans) -> tuple[tuple[float, ...], int]:
        """The thrift to use, after a key by which lower is better."""
        keys: tuple[Floats, ...]
        if self._budget is None:
            keys = (
                np.maximum(plans.calls - self._menu.most_calls, 0),
                np.maximum(self._best_merit - _SLACK - plans.merits, 0),
                _MERIT_FOR_COST * np.log(plans.costs + self._least) - plans.merits,
            )
        else:
            margins = _BUDGET_MARGIN * plans.cost_errors
            excess = np.maximum((plans.costs + margins - self._budget).round(12), 0)
            keys = excess, -plans.merits.round(4), plans.costs
        best = int(np.lexsort(keys[::-1])[0])
        return tuple(float(key[best]) for key in keys), best

    def plans(self, order: Sequence[int]) -> Plans:
        """Backward induction: stop wherever that loses less than asking on, price included."""
        order, menu, pivot = list(order), self._menu, self._goal.pivot
        steps = _steps(self.fit, order, menu.given, self._values)
        losses = self._goal.losses(steps)
        shape = len(_THRIFTS), len(self._values)
        ahead, last = np.broadcast_to(losses[-1], shape), np.full(shape, len(order) - 1)
        below, above = np.empty((2, len(_THRIFTS), len(order) - 1))
        for turn in reversed(range(len(order) - 1)):
            step, following = steps[turn], order[turn + 1]
            ahead = ahead + _THRIFTS[:, None] * self._efforts[following]
            gains = ahead - losses[turn]
            below[:, turn] = _edge(step, gains, pivot)
            above[:, turn] = -below[:, turn] if self._symmetric else -_edge(-step, gains, -pivot)
            goes_on = (below[:, turn, None] < step) & (step < above[:, turn, None])
            ahead = np.where(goes_on, ahead, losses[turn])
            last = np.where(goes_on, last, turn)
        merits = self._goal.merit(steps[last, np.arange(shape[1])])
        last = last[:, : len(menu.missing)]
        if self._budget is not None:
            # At worst, a missing vote sends the poll to its end; with no vote it decides nothing.
            missing = menu.missing[:, order]
            is_derailed = missing.any(axis=1) & (missing.argmax(axis=1) <= last)
            last = np.where(is_derailed, len(order) - 1, last)
            merits -= np.abs(merits) * missing.all(axis=1).mean()
        # One item more goes as far as any can, as a later one may.
        furthest = np.cumprod(below < above, axis=1).sum(axis=1)
        spent = np.cumsum(menu.prices[order])[np.column_stack([last, furthest])]
        return Plans(
            order,
            below,
            above,
            merits=merits,
            calls=np.cumsum(menu.calls[order])[last].mean(axis=1),
            costs=spent.mean(axis=1),
            cost_errors=spent.std(axis=1) / np.sqrt(len(menu.missing)),
        )


def followed(fit: Fit, plans: Plans, given: list[int], values: Floats) -> tuple[Floats, Ints]:
    """Each item's log-odds where its poll ends, and its last turn. Each row is a thrift."""
    steps = _steps(fit, plans.order, given, values)
    goes_on = (plans.below[..., None] < steps[:-1]) & (steps[:-1] < plans.above[..., None])
    last = np.cumprod(goes_on, axis=1).sum(axis=1)
    return steps[last, np.arange(len(values))], last


def _steps(fit: Fit, order: list[int], given: list[int], values: Floats) -> Floats:
    """The log-odds after each turn."""
    heard = (order[: turn + 1] + given for turn in range(len(order)))
    return np.array([fit.narrowed(each).log_odds(values) for each in heard])


def _with_imagined(fit: Fit) -> Floats:
    """Normal draws after the real items, so that a plan on few items fits no accident."""
    values, covariance = fit.features.values, fit.features.covariance
    imagined = MultivariateNormalQMC(np.zeros(len(covariance)), covariance, seed=0)
    return np.vstack([values, imagined.random(_IMAGINED)])


def _edge(log_odds: Floats, gains: Floats, pivot: float) -> Floats:
    """For each row of `gains`, the log-odds under `pivot` up to which stopping gains most."""
    under = np.flatnonzero(log_odds < pivot)
    under = under[np.argsort(log_odds[under])]
    ranked = np.append(log_odds[under], pivot)
    ends = np.flatnonzero(np.diff(ranked) > 1e-9)
    if not len(ends):
        return np.full(len(gains), pivot)
    edges = np.concatenate([[-_NEVER], (ranked[ends] + ranked[ends + 1])[:-1] / 2, [pivot]])
    totals = np.cumsum(gains[:, under], axis=1)[:, ends]
    return np.asarray(edges[np.column_stack([np.zeros(len(gains)), totals]).argmax(axis=1)])
