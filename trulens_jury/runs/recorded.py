"""A run for each metric, app version and panel that a session has recorded."""

import threading
from collections import defaultdict
from operator import is_
from typing import Any

from trulens_jury.runs.recorded_rows import RecordedRow, RecordedRows, header_of, panel_titles
from trulens_jury.runs.review_store import ReviewStore
from trulens_jury.runs.run import JuryRun
from trulens_jury.store.records import fingerprint
from trulens_jury.store.store import Location, Store


class RecordedRun:
    def __init__(self, names: tuple[str, str, str, str], store: Location | None) -> None:
        self.metric, self.app_name, self.app_version, _ = names
        self.title = ""
        # It stays the same as more is recorded, so it can stand in a bookmark.
        self.key = ""
        self.rows: list[RecordedRow] = []
        self._store = store
        self._opened: tuple[list[RecordedRow], JuryRun] | None = None

    @property
    def size(self) -> int:
        return len(self.rows)

    def open(self) -> JuryRun:
        """The same object, until new decisions arrive."""
        now, (before, earlier) = self.rows, self._opened or ([], None)
        has_only_grown = len(before) <= len(now) and all(map(is_, before, now, strict=False))
        if earlier is not None and has_only_grown and len(before) == len(now):
            return earlier
        rows = [each.row for each in now]
        reviews = ReviewStore(rows, None if self._store is None else Store(self._store))
        run = JuryRun(header_of(now), rows, reviews, name=self.metric)
        if earlier is not None and has_only_grown:
            run.take_tables_from(earlier)
        self._opened = now, run
        return run


class RecordedRuns:
    """Keep one for a session: each look reads only what has arrived since the last."""

    def __init__(self, session: Any, store: Location | None) -> None:
        self._rows, self._store = RecordedRows(session), store
        self._runs: dict[tuple[str, str, str, str], RecordedRun] = {}
        self._reading = threading.Lock()

    def latest(self) -> list[RecordedRun]:
        """The one with the latest decision comes first."""
        with self._reading:
            if self._rows.refresh():
                self._regroup()
            return sorted(self._runs.values(), key=lambda run: run.rows[-1].entry.at, reverse=True)

    def _regroup(self) -> None:
        groups: dict[Any, dict[str, list[RecordedRow]]] = defaultdict(lambda: defaultdict(list))
        for each in self._rows.all():
            groups[each.entry[:3]][each.entry.recorded.panel].append(each)
        known, self._runs = self._runs, {}
        for names, panels in groups.items():
            titles = panel_titles([rows[-1].entry.recorded.jury for rows in panels.values()])
            for (panel, rows), title in zip(panels.items(), titles, strict=True):
                key = (names[0], names[1], names[2], panel)
                run = self._runs[key] = known.get(key) or RecordedRun(key, self._store)
                run.rows = rows
                is_first = panel == next(iter(panels))
                run.key = ascii(names) + ("" if is_first else fingerprint(panel)[:8])
                run.title = " · ".join(map(str, [*names, title] if titles[1:] else names))
