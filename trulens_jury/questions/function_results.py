"""Reads what a function juror returns."""

import math
from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from textwrap import indent
from typing import Any

from trulens_jury.replies import PointReading, VerdictReading, values
from trulens_jury.votes import NO_SCORE, Answer, Claim, NoVoteError

_REASON_KEYS = ("reason", "reasons", "explanation", "explanations", "requirements")


def read_result(result: Any) -> Answer:
    """A score from 0 to 1, alone or with its reasoning, as TruLens's feedback functions give."""
    score, *rest = result if isinstance(result, tuple) and result else [result]
    details = rest[0] if rest else None
    not_judged = []
    if isinstance(details, Mapping):
        not_judged = [f"Not judged, as trivial: {each}" for each in details.get("not_judged", ())]
        details = next((details[key] for key in _REASON_KEYS if _has(details, key)), None)
    claims = _claims(details)
    reason = "\n".join(map(_claim_text, claims)) if claims else _text(details)
    return Answer(_checked(score), reason="\n".join([reason, *not_judged]) or None, claims=claims)


def verdict_in(
    fields: Mapping[Any, Any], classes: Collection[str], *, needs_confidence: bool = True
) -> VerdictReading:
    """Read the `{"verdict": ..., "confidence": ..., "reasoning": ...}` that a function returned."""
    named = values.by_name(fields)
    verdict = values.class_of(named.get("verdict"), classes)
    given = values.first_of(named, values.CONFIDENCE_KEYS)
    confidence = values.confidence_of(given) if needs_confidence or given is not None else None
    return VerdictReading(verdict, confidence, values.reasoning_of(named))


def points_in(result: Any, points: Sequence[str]) -> dict[str, PointReading]:
    """Whether each point is met, from a mapping of them all or a list in their order."""
    if isinstance(result, list) and len(result) == len(points):
        result = dict(zip(points, result, strict=True))
    if not isinstance(result, Mapping):
        raise NoVoteError(
            f"it returned {result!r:.80}, not a dict from each of {len(points)} points to a bool"
        )
    if missing := [point for point in points if point not in result]:
        raise NoVoteError(f"it gave no answer for the point {missing[0]!r:.80}")
    if unknown := [point for point in result if point not in points]:
        raise NoVoteError(f"it answered {unknown[0]!r:.80}, which is not a point")
    return {point: PointReading(values.met_of(result[point]), "") for point in points}


def _checked(score: Any) -> float:
    try:
        number = float(score)
    except TypeError, ValueError, OverflowError:
        raise NoVoteError(f"the score {score!r:.80} is not a number") from None
    if number == NO_SCORE:
        raise NoVoteError("-1.0 is out of range: it is TruLens's value for no score")
    if not 0 <= number <= 1:
        raise NoVoteError(f"the score {number:g} is out of range: it must be from 0 to 1")
    return number


def _has(details: Mapping[str, Any], key: str) -> bool:
    return details.get(key) is not None and str(details[key]) != ""


def _claims(details: Any) -> tuple[Claim, ...]:
    """Groundedness gives its reasoning as a list with a row for each statement."""
    rows = details if isinstance(details, list) else []
    if not all(isinstance(row, Mapping) for row in rows) or not any("criteria" in r for r in rows):
        return ()
    return tuple(map(_claim, rows))


def _claim(row: Mapping[str, Any]) -> Claim:
    statement, score = str(row.get("criteria", "")), row.get("score")
    evidence = str(row.get("supporting_evidence") or row.get("reason") or "")
    # Providers put the statement before the evidence once more.
    evidence = evidence.removeprefix(f"Criteria: {statement}\nSupporting Evidence: ")
    is_score = isinstance(score, Real) and math.isfinite(score)
    return Claim(statement, evidence, float(score) if is_score else None)  # type: ignore[arg-type]


def _claim_text(claim: Claim) -> str:
    score = "" if claim.score is None else f"{claim.score:.2f} "
    return f"{score}{claim.statement}\n{indent(claim.evidence, '  ')}"


def _text(details: Any) -> str:
    if isinstance(details, list | tuple):
        return "\n".join(map(_text, details))
    if isinstance(details, Mapping):
        return "; ".join(f"{key}: {value}" for key, value in details.items())
    return "" if details is None else str(details).rstrip()
