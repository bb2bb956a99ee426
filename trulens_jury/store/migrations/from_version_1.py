"""Reads the records of store version 1, and saves them in today's forms.

Version 1 saved a vote as a list of fields, and knew an input and its question by one fingerprint,
the "subject". Overrides and draws also stay under their subjects, since that is all there is of
some: see former_keys.py.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import Connection, text, update

from trulens_jury.questions.base import Question
from trulens_jury.questions.prompted import PromptedQuestion
from trulens_jury.questions.stored import question_of
from trulens_jury.store.former_keys import former_key
from trulens_jury.store.forms import Batch
from trulens_jury.store.records import (
    Draw,
    Header,
    Label,
    Row,
    fingerprint,
    input_key_of,
    tickets,
    to_json,
)
from trulens_jury.store.reviews import insert_label
from trulens_jury.store.tables import DRAWS
from trulens_jury.votes import Claim, Decision, Vote, cause_in_format_1

_VOTE_FIELDS = (
    *("juror", "status", "score", "verdict", "confidence", "reason", "error"),
    *("latency", "tokens", "cost_usd", "stands_in_for", "claims"),
)
_ROWS_A_PAGE = text(
    "SELECT position, judged, input FROM jury_rows JOIN jury_inputs ON input_key = id "
    "WHERE run_id = :run AND position > :after ORDER BY position LIMIT 1000"
)
_VOTES_A_PAGE = text("SELECT key, vote FROM jury_votes WHERE key > :after ORDER BY key LIMIT 1000")


class _Use(NamedTuple):
    """A run that had a subject, and what the subject is called today."""

    header: Header
    input_key: str
    input_id: str


def copy_records(connection: Connection) -> None:
    overrides = _all(connection, "SELECT override FROM jury_overrides ORDER BY id")
    uses: dict[str, list[_Use]] = {override["subject"]: [] for override in overrides}
    new_tickets: dict[str, dict[str, None]] = defaultdict(dict)
    vote_keys: dict[str, list[str]] = defaultdict(list)
    for page in _pages(connection, _VOTES_A_PAGE, after=""):
        for key, saved in page:
            vote_keys[_content(_vote(json.loads(saved)))].append(key)

    for run_id, saved in connection.execute(text("SELECT id, header FROM jury_runs")).all():
        header = Header(**json.loads(saved))
        subjects, keys = [], []
        for subject, use in _copy_rows(connection, run_id, header, vote_keys):
            subjects.append(subject)
            keys.append(use.input_key)
            if subject in uses:
                uses[subject].append(use)
        for old, new in zip(tickets(subjects), tickets(keys), strict=True):
            new_tickets[old][new] = None

    _copy_untied_votes(connection, {key for keys in vote_keys.values() for key in keys})
    for override in overrides:
        _copy_override(connection, override, uses[override["subject"]])
    for draw_id, saved in connection.execute(DRAWS.select()).all():
        draw = {
            name: list(dict.fromkeys(each for old in listed for each in (old, *new_tickets[old])))
            for name, listed in json.loads(saved).items()
        }
        changed = to_json(Draw(**draw, at="")._asdict())
        connection.execute(update(DRAWS).where(DRAWS.c.id == draw_id), {"draw": changed})


def _copy_rows(
    connection: Connection, run_id: int, header: Header, vote_keys: dict[str, list[str]]
) -> Iterator[tuple[str, _Use]]:
    """Gives each row's subject. A reusable vote is tied to the first row that has its like."""
    question = question_of(header.jury, header.questions)
    for page in _pages(connection, _ROWS_A_PAGE, after=-1, run=run_id):
        batch = Batch()
        for position, judged, cells in page:
            item, tags, subject, fields, flaw = json.loads(judged)
            fields["votes"] = tuple(map(_vote, fields["votes"]))
            decision, cells = question.with_passed(Decision(**fields)), json.loads(cells)
            key = _input_key(question, header, cells, subject, flaw)
            row = Row(item, cells, tags, key, decision, flaw)
            input_id = batch.add_row(run_id, position, row)
            for vote in decision.votes:
                for vote_key in vote_keys.pop(_content(vote), ()):
                    batch.add_vote(input_id, replace(vote, stands_in_for=None), vote_key)
            yield subject, _Use(header, key, input_id)
        batch.write(connection)


def _input_key(
    question: Question, header: Header, cells: dict[str, Any], subject: str, flaw: str | None
) -> str:
    """Today's key, or the subject itself where there is none to be had."""
    arguments = cells | header.arguments
    if flaw:
        return input_key_of(question, arguments, flaw)
    if isinstance(question, PromptedQuestion):
        try:
            return question.input_key(question.checked(arguments))
        except TypeError, ValueError:
            # Version 1 judged inputs that are refused today, such as a message with an image.
            return subject
    # If an argument went unsaved, runs that differed in it would come to share their labels.
    is_whole = any(former_key(wording, arguments) == subject for wording in header.questions)
    return question.input_key(arguments) if is_whole else subject


def _copy_untied_votes(connection: Connection, keys: set[str]) -> None:
    """Those that no row has: their run was stopped before it had decided the row."""
    for page in _pages(connection, _VOTES_A_PAGE, after=""):
        batch = Batch()
        for key, saved in page:
            if key in keys:
                batch.add_vote(None, _vote(json.loads(saved)), key)
        batch.write(connection)


def _copy_override(connection: Connection, override: dict[str, Any], uses: list[_Use]) -> None:
    # The person saw the last run that had begun by then.
    uses = sorted(uses, key=lambda use: (use.header.at <= override["at"], use.header.at))
    threshold = uses[-1].header.threshold if uses else None
    fields = {name: value for name, value in override.items() if name != "subject"}
    input_ids: dict[str, str | None] = {override["subject"]: uses[-1].input_id if uses else None}
    input_ids |= {use.input_key: use.input_id for use in uses}
    for key, input_id in input_ids.items():
        insert_label(connection, Label(key, **fields, threshold=threshold), input_id)


def _vote(fields: list[Any]) -> Vote:
    named = dict(zip(_VOTE_FIELDS, fields, strict=True))
    named["claims"] = tuple(Claim(*claim) for claim in named["claims"])
    return Vote(**named, cause=cause_in_format_1(named["status"], named["error"]))


def _content(vote: Vote) -> str:
    """What a reused vote shares with the saved one. Its latency all but names it."""
    said = (vote.status, vote.score, vote.verdict, vote.confidence, vote.reason, vote.claims)
    return fingerprint(to_json([*said, vote.latency, vote.tokens, vote.cost_usd]))


def _all(connection: Connection, query: str) -> list[Any]:
    return [json.loads(saved) for saved in connection.scalars(text(query))]


def _pages(connection: Connection, query: Any, **values: Any) -> Iterator[Any]:
    while page := connection.execute(query, values).all():
        yield page
        values["after"] = page[-1][0]
