"""A decision as the attributes of a span, and back."""

import json
from collections.abc import Mapping
from dataclasses import fields, replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic_core import from_json

from trulens_jury.votes import Claim, Decision, Vote, cause_in_format_1

FORMAT = 2
ATTRIBUTE = "trulens_jury.decision"
# The jury and its wording. Decisions share this text, so a reader parses it once.
JURY_ATTRIBUTE = "trulens_jury.jury"
# A vote that landed after its decision was recorded.
LATE_VOTE_ATTRIBUTE = f"{ATTRIBUTE}.late_vote"
# Ends the metric's name where the app itself called the jury, as it does a guardrail.
IN_APP = " (in app)"


class Recorded(NamedTuple):
    """The decision that a span holds."""

    jury: dict[str, Any]
    wording: dict[str, Any]
    # See `panel_of`.
    panel: str
    arguments: dict[str, Any]
    decision: Decision
    format: int
    # In UTC. Format 1 has only the span's own time, in the recording machine's zone.
    at: str | None


def to_attributes(
    jury: dict[str, Any], wording: dict[str, Any], arguments: dict[str, Any], decision: Decision
) -> dict[str, str]:
    at = datetime.now(UTC).isoformat(timespec="microseconds")
    own = {"format": FORMAT, "at": at, "arguments": arguments, "decision": decision}
    return {ATTRIBUTE: to_json(own), JURY_ATTRIBUTE: to_json({"jury": jury, "wording": wording})}


def from_attributes(decision_text: str, jury_text: str | None) -> Recorded:
    saved = parsed(decision_text)
    if saved["format"] > FORMAT:
        raise ValueError("A newer trulens-jury recorded these decisions. Upgrade to read them.")
    if saved["format"] == 1:
        jury_text = to_json({"jury": saved["jury"], "wording": saved["question"]})
        for vote in saved["decision"]["votes"]:
            vote.setdefault("cause", cause_in_format_1(vote["status"], vote["error"]))
    saved["decision"]["votes"] = tuple(map(_vote, saved["decision"]["votes"]))
    decision = Decision(**saved["decision"])
    return Recorded(
        *_shared(jury_text), saved["arguments"], decision, saved["format"], saved.get("at")
    )


def late_vote_attribute(
    evaluation_id: str | None, arguments: dict[str, Any], vote: Vote
) -> dict[str, Any]:
    """The first two say which decision it belongs to, and the rest are what `billed` takes."""
    late = [evaluation_id, arguments, vote.juror, vote.tokens, vote.cost_usd]
    return {LATE_VOTE_ATTRIBUTE: to_json(late)}


def billed(decision: Decision, juror: str, tokens: int | None, usd: float | None) -> Decision:
    """The decision as it was made, with the bill of a vote that it did not wait for."""
    votes = tuple(
        replace(vote, tokens=tokens, cost_usd=usd) if vote.juror == juror else vote
        for vote in decision.votes
    )
    costs = [v.cost_usd for v in votes if v.status == "voted" or v.cause == "not_waited_for"]
    known = [cost for cost in costs if cost is not None]
    total = sum(known) if known else None
    return replace(decision, votes=votes, cost_usd=total, cost_is_partial=None in costs)


def panel_of(jury: Mapping[str, Any]) -> str:
    """Who sat and how their votes were combined, as text that is equal in every format."""
    seats = [
        [each["name"], each["version"], each["source"].get("model"), each["source"].get("digest")]
        for each in [*jury["jurors"], *jury["reserves"]]
    ]
    return json.dumps([jury["name"], seats, jury["rule"]], sort_keys=True)


def parsed(text: str) -> Any:
    try:
        return from_json(text)
    except ValueError:  # That faster parser refuses half an emoji.
        return json.loads(text)


def to_json(value: Any) -> str:
    return json.dumps(value, default=_plain, skipkeys=True, separators=(",", ":"))


@lru_cache(256)
def _shared(jury_text: str) -> tuple[dict[str, Any], dict[str, Any], str]:
    saved = json.loads(jury_text)
    return saved["jury"], saved["wording"], panel_of(saved["jury"])


def _plain(value: Any) -> Any:
    if isinstance(value, Decision | Vote):
        pairs = ((each.name, getattr(value, each.name)) for each in fields(value))
        return {name: own for name, own in pairs if own is not None}
    return dict(value) if isinstance(value, Mapping) else str(value)


def _vote(saved: dict[str, Any]) -> Vote:
    saved["claims"] = tuple(Claim(*claim) for claim in saved["claims"]) if saved["claims"] else ()
    return Vote(**saved)
