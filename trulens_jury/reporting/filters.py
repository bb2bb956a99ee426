"""Ways to pick out a run's decisions, the same on the page and in the report."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trulens_jury.reporting.outcomes import NOT_PASSED, PASSED, votes_pass
from trulens_jury.reporting.tables import text_of
from trulens_jury.rules.reason import printable

if TYPE_CHECKING:
    from trulens_jury.runs.run import JuryRun

# Whether each row of `run.decisions` is picked.
type Picked = NDArray[np.bool_]

JURORS_SPLIT = "Jurors split"
# A tag with more values than this is for searching, not for a list.
_MOST_VALUES = 200
_OF_A_RECORD = (
    *("record_id", "record_input", "recorded_at"),
    *("app_name", "app_version", "conversation_id"),
)


def by_outcome(run: "JuryRun", decisions: pd.DataFrame) -> dict[str, Picked]:
    picked = {
        "Needs review": decisions["needs_review"],
        PASSED.capitalize(): decisions["passed"].fillna(False),
        NOT_PASSED.capitalize(): ~decisions["passed"].fillna(True),
        **{f"Verdict: {name}": decisions["verdict"] == name for name in run.question.verdicts},
        "Low confidence": decisions["low_confidence"],
        "Inconclusive": decisions["status"] == "inconclusive",
        "Failed": decisions["status"] == "failed",
        "Overridden": decisions["overridden"],
    }
    return {name: rows.to_numpy(bool) for name, rows in picked.items()}


def jurors_split(run: "JuryRun", decisions: pd.DataFrame) -> Picked:
    """Where jurors gave different verdicts, or scores on both sides of the threshold."""
    votes = run.votes.dropna(subset="score")
    sides = votes["verdict"] if run.question.verdicts else votes_pass(run, votes["score"])
    kinds = sides.groupby(pd.Index(votes["item"], dtype=object), sort=False).nunique()
    return decisions["item"].isin(kinds.index[kinds > 1]).to_numpy(bool)


def by_tag(run: "JuryRun", decisions: pd.DataFrame) -> "dict[str, pd.Series[str]]":
    """Each row's category, and its other tags, where they have few enough values for a list."""
    texts = {name: tag_texts(decisions[name]) for name in own_tags(run) if name in decisions}
    return {name: each for name, each in texts.items() if 1 < each.nunique() <= _MOST_VALUES}


def own_tags(run: "JuryRun") -> list[str]:
    """The category and the user's tags, without those that only say where a record is."""
    kept_for_records = _OF_A_RECORD if "recorded_at" in run.tags else ()
    return [name for name in dict.fromkeys(("category", *run.tags)) if name not in kept_for_records]


def tag_texts(values: "pd.Series[Any]") -> "pd.Series[str]":
    """Each value as text, whatever the data held: a number, a list, nothing."""
    given = [
        each if type(each) is str else text_of(each) for each in values.fillna("(none)").tolist()
    ]
    # Printable, since pandas groups text in Arrow, which refuses a lone surrogate.
    spelled = {name: printable(name) for name in set(given)}
    return pd.Series([spelled[name] for name in given], values.index, dtype=object)


class Search:
    """Every word or quoted phrase must occur, in any order. report.js searches in the same way.

    A word matches at the start of one, so that "safe" does not find "unsafe". A number matches
    only whole, so that 4 finds neither 14 nor 0.4.
    """

    def __init__(self, words: str) -> None:
        terms = (phrase or word for phrase, word in re.findall(r'"([^"]+)"|(\S+)', words.lower()))
        self._patterns = [_pattern(term.split()) for term in terms if term.strip()]

    def finds(self, texts: Iterable[str]) -> bool:
        text = "\0".join(texts).lower()
        return all(pattern.search(text) for pattern in self._patterns)


def _pattern(words: list[str]) -> re.Pattern[str]:
    first, *rest = map(re.escape, words)
    # The check of what stands before comes second, as a pattern that starts plainly is far faster.
    if re.match("[a-z0-9]", words[0]):
        first += f"(?<![a-z0-9]{first})"
    if re.match("[0-9]", words[0]):
        first += f"(?<![0-9][.,]{re.escape(words[0])})"
    end = "(?![a-z0-9]|[.,][0-9])" if re.fullmatch("[0-9.,]+", words[-1]) else ""
    return re.compile(r"\s+".join([first, *rest]) + end)
