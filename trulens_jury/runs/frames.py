"""A run's rows as DataFrames."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from operator import attrgetter
from statistics import fmean
from typing import Any

import pandas as pd

from trulens_jury.questions.base import Labelled, Question
from trulens_jury.rules.reason import seat_name, vote_text
from trulens_jury.store.records import Item, Row

# Text is `object`, which shares the run's strings and, unlike Arrow, holds a lone surrogate.
_VOTE_COLUMNS = {
    "juror": "object",
    "status": "object",
    "score": "float64",
    "verdict": "object",
    "confidence": "float64",
    "reason": "object",
    "error": "object",
    "cause": "object",
    "latency": "float64",
    "tokens": "float64",
    "cost_usd": "float64",
    "stands_in_for": "object",
}
_OUTCOME_COLUMNS = {
    "status": "object",
    "score": "float64",
    "positive": "boolean",
    "verdict": "object",
    "confidence": "float64",
}
_FLAG_COLUMNS = {"low_confidence": "bool", "needs_review": "bool"}
_COST_COLUMNS = {"cost_usd": "float64", "cost_is_partial": "bool"}


@cache
def result_columns() -> frozenset[str]:
    """The names that a tag cannot have."""
    return frozenset(
        [*decisions_frame([]).columns, *_VOTE_COLUMNS, "passage", "labelled", "lacks_votes"]
    )


def inputs_frame(rows: Sequence[Row]) -> pd.DataFrame:
    cells = [row.input | row.tags for row in rows]
    names = dict.fromkeys(name for row in cells for name in row)
    # Inputs are shown beside decisions, so a parameter may not take one of their names.
    taken = decisions_frame([]).columns
    columns = {
        f"input_{name}" if name in taken else name: objects(row.get(name) for row in cells)
        for name in names
    }
    return pd.DataFrame({"item": items_column(row.item for row in rows), **columns})


def votes_frame(rows: Sequence[Row], question: Question) -> pd.DataFrame:
    owners = [row for row in rows for _ in row.decision.votes]
    votes = [vote for row in rows for vote in row.decision.votes]
    added = [
        question.vote_columns(vote, row.input) for row, vote in zip(owners, votes, strict=True)
    ]
    return pd.DataFrame(
        {
            "item": items_column(row.item for row in owners),
            **_passage_numbers(rows),
            **_fields(votes, _VOTE_COLUMNS),
            **{
                name: pd.Series([each.get(name) for each in added], dtype=float)
                for name in dict.fromkeys(name for each in added for name in each)
            },
            **tag_columns(owners, [name for name in tag_names(rows) if name != "group"]),
        }
    )


def decisions_frame(rows: Sequence[Row], higher_is_better: bool = True) -> pd.DataFrame:
    """The jury's decisions, before any override."""
    decisions = [row.decision for row in rows]
    outcome = _fields(decisions, _OUTCOME_COLUMNS)
    outcome["passed"] = outcome["positive"] == higher_is_better
    lacking = [any(each.lacks_votes for each in row.parts) for row in rows]
    return pd.DataFrame(
        {
            "item": items_column(row.item for row in rows),
            **outcome,
            **_fields(decisions, _FLAG_COLUMNS),
            "overridden": False,
            **({"lacks_votes": lacking} if any(lacking) else {}),
            **{f"jury_{name}": column for name, column in outcome.items()},
            **_fields(decisions, _COST_COLUMNS),
            "error": objects(map(_why_failed, rows)),
            "reason": objects(decision.reason for decision in decisions),
            **tag_columns(rows, tag_names(rows)),
        }
    )


def points_frame(rows: Sequence[Row], points: Sequence[str]) -> pd.DataFrame:
    """For each point, the share of decisions that found it met. A tie counts half."""
    decisions = [each for row in rows for each in row.parts]
    found = [each.points for each in decisions if each.status == "decided" and each.points]
    table = []
    for point in points:
        shares = [each[point] for each in found if point in each]
        met = [0.5 if share == 0.5 else float(share > 0.5) for share in shares]
        table.append((point, fmean(met) if met else None, len(met)))
    return pd.DataFrame(table, columns=["point", "rate", "rows"]).astype({"rate": float})


def with_overrides(decisions: pd.DataFrame, said: Mapping[int, Labelled | None]) -> pd.DataFrame:
    """`said` is what people settled, by position. Where they differ, the row needs review."""
    final = decisions.copy()
    if settled := {position: outcome for position, outcome in said.items() if outcome}:
        changes: dict[str, Any] = {
            "status": "decided",
            "score": [each.score for each in settled.values()],
            "positive": [each.positive for each in settled.values()],
            "passed": [each.passed for each in settled.values()],
            "verdict": objects(each.verdict for each in settled.values()).to_numpy(),
            "confidence": float("nan"),
            "low_confidence": False,
            "needs_review": False,
            "overridden": True,
        }
        if "lacks_votes" in final:
            changes["lacks_votes"] = False
        for column, value in changes.items():
            final.loc[list(settled), column] = value
    if disputed := [position for position in said if position not in settled]:
        final.loc[disputed, "needs_review"] = True
    return final


def items_column(items: Iterable[Item]) -> pd.Series[Any]:
    column = objects(items)
    return column if any(isinstance(item, str) for item in column) else column.infer_objects()


def objects(values: Iterable[object]) -> pd.Series[Any]:
    return pd.Series(list(values), dtype=object)


def tag_names(rows: Sequence[Row]) -> list[str]:
    return list(rows[0].tags) if rows else []


def tag_columns(rows: Sequence[Row], names: Iterable[str]) -> dict[str, pd.Series[Any]]:
    return {name: objects(row.tags.get(name) for row in rows) for name in names}


def _fields(records: Sequence[object], dtypes: Mapping[str, str]) -> dict[str, pd.Series[Any]]:
    return {
        name: pd.Series(list(map(attrgetter(name), records)), dtype=dtype)
        for name, dtype in dtypes.items()
    }


def _passage_numbers(rows: Sequence[Row]) -> dict[str, pd.Series[Any]]:
    if not any(row.passages for row in rows):
        return {}
    numbers = [
        number for row in rows for number, passage in enumerate(row.parts) for _ in passage.votes
    ]
    return {"passage": pd.Series(numbers, dtype=int)}


def _why_failed(row: Row) -> str | None:
    if row.decision.status != "failed":
        return None
    silent = (vote for vote in row.decision.votes if vote.status != "voted")
    causes = dict.fromkeys(f"{seat_name(vote)}: {vote_text(vote)}" for vote in silent)
    return row.flaw or "; ".join(causes)
