"""What a run is made of. A change to one of these needs a migration."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from trulens_jury.providers.keys import without_secrets
from trulens_jury.questions.base import Question
from trulens_jury.votes import Decision

Item = str | int | float

TICKET_LENGTH = 12


class Header(NamedTuple):
    """What is known of a run when it starts."""

    at: str
    size: int
    jury: dict[str, Any]
    arguments: dict[str, Any]
    # The question as it was worded: once, or once for each rubric.
    questions: list[dict[str, Any]]
    # Where a person's score is cut into label 0 or 1.
    threshold: float
    # Whether the items are the data's own ids, or row numbers. Release 0.1 did not say.
    has_ids: bool | None = None

    @property
    def jurors(self) -> list[str]:
        return [juror["name"] for juror in self.jury["jurors"]]

    @property
    def rule_name(self) -> str:
        return str(self.jury["rule"].get("voting") or self.jury["rule"]["aggregation"])

    @property
    def is_calibrated(self) -> bool:
        return "calibration" in self.jury["rule"]

    @property
    def cut(self) -> float:
        """The least score of the jury's own that is positive."""
        rule = self.jury["rule"]
        # A calibration of ratings has no cut of its own.
        is_learned = self.is_calibrated and not rule["calibration"].get("scale")
        return float(rule["calibration"]["cut"] if is_learned else self.threshold)


class Receipt(NamedTuple):
    """What the call that made a run asked for and paid."""

    votes_asked: int
    spent_usd: float | None


class Row(NamedTuple):
    """One input, and the jury's decision on it."""

    item: Item
    input: dict[str, Any]
    # Columns that describe the row and are shown beside it, such as its category.
    tags: dict[str, Any]
    # What a label belongs to: see `Question.input_key`.
    input_key: str
    decision: Decision
    # Why the row was never put to the jury.
    flaw: str | None = None
    # For a list of passages, the decision on each. `decision` is their mean, with all their votes.
    passages: tuple[Decision, ...] = ()
    # Where release 0.1 may have saved labels and draws of this input: see former_keys.py.
    former_key: str | None = None

    @property
    def parts(self) -> tuple[Decision, ...]:
        """Each decision that the panel made for this row."""
        return self.passages or (self.decision,)


class Label(NamedTuple):
    """What one person said of an input."""

    input_key: str
    item: Item
    # A verdict, or a score from 0 to 1. In the store, also "pass" or "fail".
    label: str | float
    by: str
    reason: str
    at: str
    # Whether the jury's view was hidden from them. None where nobody said.
    blind: bool | None = None
    # The threshold of the run that they looked at.
    threshold: float | None = None
    # The lowest and the highest rating, if they gave one.
    scale: list[float] | None = None

    @property
    def person(self) -> str:
        return person_named(self.by)

    @property
    def rating(self) -> float | None:
        if self.scale is None or isinstance(self.label, str):
            return None
        low, high = self.scale
        return round(low + self.label * (high - low), 9)


class Draw(NamedTuple):
    """The tickets of the rows picked at random for an audit, and of those they were picked from."""

    drawn: list[str]
    population: list[str]
    at: str


def person_named(name: str) -> str:
    return " ".join(name.casefold().split())


def input_key_of(question: Question, arguments: Mapping[str, Any], flaw: str | None) -> str:
    """The question cannot read a row that has a flaw, but a person can still settle it."""
    if flaw:
        return fingerprint(to_json([question.title, sorted(arguments.items())]))
    return question.input_key(arguments)


def tickets(input_keys: Iterable[str]) -> Iterator[str]:
    """For each row, a short name that it keeps in any run of the same question."""
    seen: Counter[str] = Counter()
    for key in input_keys:
        short = key[:TICKET_LENGTH]
        # Identical rows are numbered: drawing one must not draw the others.
        yield f"{short}{seen[short]}"
        seen[short] += 1


def item_key(item: object) -> str:
    """7, "7" and the 7.0 that pandas makes of it are one item."""
    return str(int(item) if isinstance(item, float) and item.is_integer() else item)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def start_header(
    jury: dict[str, Any],
    size: int,
    arguments: dict[str, Any],
    wordings: list[dict[str, Any]],
    *,
    has_ids: bool,
) -> Header:
    threshold = jury["rule"].get("threshold", 0.5)
    shown = json.loads(to_json(without_secrets(arguments)))
    return Header(now(), size, jury, shown, wordings, threshold, has_ids)


to_json = json.JSONEncoder(separators=(",", ":"), default=str).encode


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
