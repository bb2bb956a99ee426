"""The decisions that a session's apps recorded, each once, kept up to date as more arrive."""

import json
from datetime import UTC
from typing import Any, NamedTuple

import pandas as pd

from trulens_jury.integration.events import Span, span_reader
from trulens_jury.integration.recorded import IN_APP, Recorded, billed, from_attributes


class Entry(NamedTuple):
    """A decision, and where it was made."""

    metric: str
    app_name: str
    app_version: str
    record_id: str
    # In UTC, as ISO text.
    at: str
    recorded: Recorded


class AppRecord(NamedTuple):
    # What the app was asked.
    input: Any = None
    conversation_id: str | None = None


class DecisionLog:
    def __init__(self, session: Any) -> None:
        self._session, self._reader = session, span_reader(session)
        self._clear()

    def _clear(self) -> None:
        # Oldest first. A later evaluation of the same input takes the earlier one's place.
        self.entries: dict[tuple[Any, ...], Entry] = {}
        self.records: dict[str, AppRecord] = {}
        self._keys_of_call: dict[tuple[str | None, str], list[tuple[Any, ...]]] = {}
        self._late_votes: list[list[Any]] = []

    def refresh(self) -> bool:
        """Read what has arrived. Returns whether anything changed."""
        self._session.force_flush()
        try:
            return self._read()
        except BaseException:
            self._reader = span_reader(self._session)  # It has passed spans that were not read.
            raise

    def _read(self) -> bool:
        spans, is_whole = self._reader.changes()
        if is_whole:
            self._clear()
        arrived, has_changed = [], is_whole
        for span in spans:
            has_changed = True
            if span.late_vote:
                self._late_votes.append(json.loads(span.late_vote))
            elif not span.decision:
                self.records[span.record_id] = AppRecord(span.record_input, span.conversation_id)
            elif span.metric:
                arrived.append((_entry(span, span.decision), span.evaluation_id))
        for entry, evaluation_id in sorted(arrived, key=lambda each: each[0].at):
            self._add(entry, evaluation_id)
        self._late_votes = [late for late in self._late_votes if not self._bill(*late)]
        return has_changed

    def _add(self, entry: Entry, evaluation_id: str | None) -> None:
        asked = repr(entry.recorded.arguments)
        # One evaluation may judge the same passage twice, and an app may guard the same text twice.
        same_call = self._keys_of_call.setdefault((evaluation_id, asked), [])
        repeat = evaluation_id if entry.metric.endswith(IN_APP) else len(same_call)
        same_call.append(
            key := (entry.metric, entry.record_id, entry.recorded.panel, asked, repeat)
        )
        self.entries[key] = entry

    def _bill(self, evaluation_id: str, arguments: dict[str, Any], *bill: Any) -> bool:
        """False while the late vote's decision has yet to arrive."""
        keys = self._keys_of_call.get((evaluation_id, repr(arguments)), [])
        for key in keys:
            entry = self.entries[key]
            decision = billed(entry.recorded.decision, *bill)
            self.entries[key] = entry._replace(recorded=entry.recorded._replace(decision=decision))
        return bool(keys)


def _entry(span: Span, decision: str) -> Entry:
    recorded = from_attributes(decision, span.jury)
    if not (at := recorded.at):
        started = pd.Timestamp(span.started).to_pydatetime(warn=False)
        at = started.astimezone(UTC).isoformat(timespec="microseconds")
    return Entry(str(span.metric), span.app_name, span.app_version, span.record_id, at, recorded)
