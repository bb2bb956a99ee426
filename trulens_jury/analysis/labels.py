"""Checks a table of people's labels, and reads each as a number from 0 to 1."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trulens_jury.analysis.arrays import Flags, Floats, Ints, mean_known
from trulens_jury.analysis.cells import (
    Column,
    columns_of,
    keys,
    matched_items,
    numbers,
    one_spelling,
    positions,
    without_padding,
)
from trulens_jury.analysis.votes import Votes
from trulens_jury.questions.base import Question

type Scale = tuple[float, float]

_HIGH_OR_LOW = {
    **dict.fromkeys(("1", "yes", "y", "true"), 1.0),
    **dict.fromkeys(("0", "no", "n", "false"), 0.0),
    "": np.nan,
}
_GOOD_OR_BAD = {
    **dict.fromkeys(("pass", "passed", "safe"), True),
    **dict.fromkeys(("fail", "failed", "unsafe", "partial"), False),
}
PAIR_LABELS = {"a": 0.0, "tie": 0.5, "0.5": 0.5, "b": 1.0}


class Labels(NamedTuple):
    """One entry for each labelled item."""

    rows: Ints
    # The mean over its annotators: the share who gave label 1, or their rating from 0 to 1.
    values: Floats
    groups: Ints
    random: Flags

    def where(self, keep: Flags) -> Labels:
        return Labels(self.rows[keep], self.values[keep], self.groups[keep], self.random[keep])


class Annotations(NamedTuple):
    labels: Labels
    annotators: list[str]
    # A row for each of the labelled items, and a column an annotator.
    values: Floats


def checked_scale(scale: Any) -> Scale | None:
    if scale is None:
        return None
    ends = list(scale) if isinstance(scale, Iterable) else []
    are_numbers = all(isinstance(end, Real) and math.isfinite(end) for end in ends)
    if len(ends) != 2 or not are_numbers or ends[0] >= ends[1]:
        raise ValueError(
            f"scale={scale!r} is not a scale. Pass the lowest and highest rating, such as (1, 5)."
        )
    return float(ends[0]), float(ends[1])


def labels_on(votes: Votes, labels: pd.DataFrame, scale: Scale | None) -> Annotations:
    if votes.orders and scale:
        raise ValueError("Pairs are labelled a, b or tie, and not on a scale. Leave `scale` out.")
    verdicts = PAIR_LABELS if votes.orders else _verdict_labels(votes.question)
    return read_labels(labels, votes.items, scale, verdicts, votes.higher_is_better)


def read_labels(
    labels: pd.DataFrame,
    items: Sequence[str],
    scale: Scale | None = None,
    verdicts: Mapping[str, float] | None = None,
    higher_is_better: bool = True,
) -> Annotations:
    """The labels in the order of their items' names. A blank label is no label."""
    columns = columns_of(labels, "labels", ("item", "label"))
    if scale:
        values = _ratings(columns, scale)
    else:
        values = _classes(columns, verdicts or {}, higher_is_better)
    given = ~np.isnan(values)
    columns, values = {name: column[given] for name, column in columns.items()}, values[given]

    def words(name: str) -> list[str]:
        return keys(columns[name]) if name in columns else [""] * len(values)

    labelled = matched_items(words("item"), items)
    if unknown := sorted(set(labelled) - set(items)):
        raise ValueError(
            f"{len(unknown)} labels are for unknown items, which the jury has not judged: "
            f"{unknown[:3]}. Its items look like {list(items[:3])}. Correct or drop those labels."
        )
    people = one_spelling(words("annotator"))
    names, annotators = sorted(set(labelled)), sorted(set(people))
    rows, seats = positions(labelled, names), positions(people, annotators)
    table = np.full((len(names), len(annotators)), np.nan)
    table[rows, seats] = values
    if len(clashes := np.flatnonzero(table[rows, seats] != values)):
        raise ValueError(_conflict(labelled[clashes[0]], people[clashes[0]]))
    drawn = _read(columns["random"], _HIGH_OR_LOW, "random") == 1 if "random" in columns else True
    random = np.zeros(len(names), bool)
    np.logical_or.at(random, rows, drawn)
    groups = _groups(names, dict(sorted(zip(labelled, words("group"), strict=True))))
    by_item = Labels(positions(names, items), mean_known(table, axis=1), groups, random)
    return Annotations(by_item, annotators, table)


def _verdict_labels(question: Question | None) -> dict[str, float]:
    if question is None:
        return {}
    return {
        verdict.casefold(): float(question.outcome_of(verdict, question.default_threshold).positive)
        for verdict in question.verdicts
    }


def _is_from_a_run(columns: dict[str, Column]) -> bool:
    """`run.labels` has 0 or 1 as each label, and the person's own score or verdict beside it."""
    # In a run's queue, the score and the verdict are the jury's.
    is_by_people = "annotator" in columns and "jury_score" not in columns
    return is_by_people and set(keys(columns["label"])) <= {"0", "1"}


def _ratings(columns: dict[str, Column], scale: Scale) -> Floats:
    if "score" in columns and _is_from_a_run(columns):
        scores = numbers(columns["score"], "score", most=1)
        # Among ratings, a pass is not the top of the scale.
        is_rating = np.array(keys(columns["rating"]), object) != "" if "rating" in columns else True
        return np.where(is_rating, scores, np.nan)
    low, high = scale
    return (numbers(columns["label"], "rating", low, high) - low) / (high - low)


def _classes(
    columns: dict[str, Column], verdicts: Mapping[str, float], higher_is_better: bool
) -> Floats:
    good_or_bad = {word: float(good == higher_is_better) for word, good in _GOOD_OR_BAD.items()}
    plain = {**_HIGH_OR_LOW, **good_or_bad}
    if "verdict" not in columns or not _is_from_a_run(columns):
        return _read(columns["label"], {**plain, **verdicts}, "label")
    labels = _read(columns["label"], plain, "label")
    # A tie passes, so its label is 1.
    is_tie = np.array([verdicts.get(word) == 0.5 for word in keys(columns["verdict"])], bool)
    return np.where(is_tie & (labels == 1), 0.5, labels)


def _read(cells: Column, meanings: Mapping[str, float], name: str) -> Floats:
    try:
        return np.array([meanings[without_padding(text.casefold())] for text in keys(cells)], float)
    except KeyError as error:
        advice = " For ratings, give their scale, such as scale=(1, 5) or --scale 1 5."
        raise ValueError(
            f"Cannot read {error.args[0]!r} in the {name} column. "
            f"Write one of {', '.join(filter(None, meanings))}.{advice * (name == 'label')}"
        ) from None


def _groups(items: list[str], group_of: Mapping[str, str]) -> Ints:
    """An item with no group is a group of its own."""
    clusters = [(group_of[item], "" if group_of[item] else item) for item in items]
    return positions(clusters, sorted(set(clusters)))


def _conflict(item: str, annotator: str) -> str:
    if annotator:
        return f"Conflicting labels: {annotator!r} gave item {item!r} two different ones. Keep one."
    return (
        f"Conflicting labels: item {item!r} has two different ones. Keep one, or, if different "
        "people gave them, name each in an `annotator` column."
    )
