"""Checks a table of votes, and lays it out as arrays with a row an item."""

import json
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trulens_jury.analysis.arrays import Flags, Floats, Ints, mean_known, ratio
from trulens_jury.analysis.cells import (
    Column,
    columns_of,
    keys,
    numbers,
    one_spelling,
    positions,
    texts,
)
from trulens_jury.questions.base import Question, load_question
from trulens_jury.questions.voted import VotedQuestion
from trulens_jury.votes import reaches

# A juror always votes if it has this share of the most votes that any juror has.
_REGULAR = 0.9
_FEWEST_TO_TELL, _OUTSIDE_THE_BAND = 10, 0.8


class Orders(NamedTuple):
    """Votes on pairs: B's share of the win in each order of showing."""

    a_first: Floats
    b_first: Floats
    # For each item, the characters of B less those of A.
    length_differences: Floats


@dataclass(frozen=True)
class Votes:
    """Each matrix has a row an item and a column a juror, with NaN for what is not known."""

    items: list[str]
    jurors: list[str]
    scores: Floats
    costs: Floats
    latencies: Floats
    # 1 where the juror was asked and gave no vote, 0 where it voted.
    failures: Floats
    # Where polling went without the juror's vote, or without one order of it.
    passed_over: Flags
    categories: NDArray[np.object_]
    # None for a bare table, which does not say what was asked.
    question: Question | None
    threshold: float
    orders: Orders | None

    @property
    def higher_is_better(self) -> bool:
        return self.question is None or self.question.higher_is_better

    @property
    def has_vote(self) -> Flags:
        """For each item, whether any juror voted on it."""
        return np.asarray(~np.isnan(self.scores).all(axis=1))

    @property
    def prices(self) -> Floats:
        """Each juror's mean dollars a vote."""
        return mean_known(np.where(np.isnan(self.scores), np.nan, self.costs), axis=0).round(12)

    def sides(self, scores: Floats, cut: float | None = None) -> Floats:
        """1 for each positive score and 0 for each other. A tie between a pair counts half."""
        if self.orders:
            return np.asarray(np.sign((scores - 0.5).round(12)) / 2 + 0.5)
        is_positive = reaches(scores, self.threshold if cut is None else cut)
        return np.asarray(np.where(np.isnan(scores), np.nan, is_positive))


def read_votes(
    votes: pd.DataFrame, threshold: float | None = None, *, to_fit: bool = False
) -> Votes:
    """Items are sorted, so that the order of the rows changes no result.

    `to_fit` sorts the jurors too, and leaves out reserves, which a calibration cannot seat.
    """
    columns = columns_of(votes, "votes", ("item", "juror", "score"))
    attrs = getattr(votes, "attrs", {})
    question = _question(attrs, columns)
    if threshold is None:
        threshold = attrs.get("threshold", _saved_threshold(question, columns))
    if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
        raise ValueError(f"threshold={threshold!r} is not a score. Pass a number from 0 to 1.")
    if to_fit and "stands_in_for" in columns:
        own = np.array([not seat for seat in keys(columns["stands_in_for"])], bool)
        columns = {name: column[own] for name, column in columns.items()}
    grid = _Grid(columns, sort_jurors=to_fit)
    status = grid.words("status")
    skipped = status == "skipped"
    cast = ~(skipped | (status == "failed") | (status == "timed_out"))
    scores = np.full(len(cast), np.nan)
    scores[cast] = numbers(columns["score"][cast], "score", most=1)
    passed_over = grid.mean(1.0 * (skipped & (grid.words("cause") != "circuit_open"))) > 0
    by_item = grid.mean(scores)
    unexplained = np.isnan(by_item) & ~(grid.mean(1.0 * ~cast) > 0)
    passed_over |= unexplained & _heard_selectively(by_item)
    if orders := _orders(grid):
        passed_over |= np.isnan(orders.a_first) != np.isnan(orders.b_first)
    categories = np.full(len(grid.items), "", object)
    categories[grid.rows] = grid.words("category")
    return Votes(
        grid.items,
        grid.jurors,
        scores=by_item,
        costs=grid.figures("cost_usd"),
        latencies=grid.figures("latency"),
        failures=grid.mean(np.where(skipped, np.nan, np.isnan(scores))).round(),
        passed_over=passed_over,
        categories=categories,
        question=question,
        threshold=float(threshold),
        orders=orders,
    )


class _Grid:
    """Where each row of the table goes, in a matrix of items by jurors."""

    def __init__(self, columns: dict[str, Column], *, sort_jurors: bool) -> None:
        self.columns = columns
        items, names = keys(columns["item"]), texts(columns["juror"])
        if not items:
            raise ValueError("There are no votes. Pass a row for each vote, as in run.votes.")
        if "" in items or not all(map(str.strip, set(names))):
            raise ValueError(
                "Some votes have no item or no juror. Fill them in, or drop those rows."
            )
        self.items = sorted(set(items))
        self.rows = positions(items, self.items)
        # Two spellings are two jurors only if both voted on one item.
        for spelled in (one_spelling(names), names):
            self.jurors = sorted(set(spelled)) if sort_jurors else list(dict.fromkeys(spelled))
            self._cells: Ints = self.rows * len(self.jurors) + positions(spelled, self.jurors)
            places = pd.DataFrame({"cell": self._cells, "passage": self._column("passage")})
            if not (twice := places.duplicated().to_numpy()).any():
                return
        raise ValueError(
            f"Duplicate votes: juror {names[twice.argmax()]!r} has more than one on item "
            f"{items[twice.argmax()]!r}. Keep one vote for each juror and item."
        )

    def mean(self, values: Floats) -> Floats:
        """A juror's votes on the passages of one item are averaged."""
        shape = len(self.items), len(self.jurors)
        total, count = (
            np.bincount(self._cells, each, shape[0] * shape[1])
            for each in (np.nan_to_num(values), ~np.isnan(values))
        )
        return ratio(total, count).reshape(shape)

    def figures(self, name: str, least: float = 0, most: float = np.inf) -> Floats:
        return self.mean(self._column(name, least, most))

    def words(self, name: str) -> NDArray[np.object_]:
        cells = keys(self.columns[name]) if name in self.columns else [""] * len(self.rows)
        return np.array(cells, object)

    def _column(self, name: str, least: float = 0, most: float = np.inf) -> Floats:
        if name not in self.columns:
            return np.full(len(self.rows), np.nan)
        return numbers(self.columns[name], name, least, most)


def _heard_selectively(scores: Floats) -> bool:
    """Whether some juror voted only where those who always vote gave a certain band of scores.

    Polling that stops early leaves this trace in a table with no `status`. Failures do not.
    """
    is_cast = ~np.isnan(scores)
    counts = is_cast.sum(axis=0)
    regulars = mean_known(scores[:, counts >= _REGULAR * counts.max()], axis=1)
    known = ~np.isnan(regulars)
    for cast in is_cast.T:
        heard, unheard = regulars[known & cast], regulars[known & ~cast]
        if min(len(heard), len(unheard)) >= _FEWEST_TO_TELL:
            is_outside = (unheard < heard.min()) | (unheard > heard.max())
            if is_outside.mean() > _OUTSIDE_THE_BAND:
                return True
    return False


def _orders(grid: _Grid) -> Orders | None:
    if not {"a_first", "b_first"} <= grid.columns.keys():
        return None
    return Orders(
        grid.figures("a_first", most=1),
        grid.figures("b_first", most=1),
        mean_known(grid.figures("length_difference", least=-np.inf), axis=1),
    )


def _question(attrs: dict[Any, Any], columns: dict[str, Column]) -> Question | None:
    """From the run, or from the column that holds it in an exported file."""
    if "question" in attrs:
        return load_question(attrs["question"])
    cells = set(keys(columns["question"])) if "question" in columns else set()
    # A column of that name may also hold a user's own text.
    found = [load_question(json.loads(cell)) for cell in cells if cell.startswith('{"kind"')]
    if other := next((each for each in found if not each.same_as(found[0])), None):
        raise ValueError(
            f"These votes are on two questions, {found[0].title!r} and {other.title!r}. "
            "Pass the votes on one of them."
        )
    return found[0] if found else None


def _saved_threshold(question: Question | None, columns: dict[str, Column]) -> float:
    """The run's, which an exported file holds beside its question, or else the usual one."""
    if question and "threshold" in columns:
        saved = numbers(columns["threshold"], "threshold", most=1)
        if len(known := saved[~np.isnan(saved)]):
            return float(known[0])
    if question:
        return question.default_threshold
    has_verdicts = "verdict" in columns and any(keys(columns["verdict"]))
    return (VotedQuestion if has_verdicts else Question).default_threshold
