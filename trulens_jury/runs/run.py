"""A jury's decisions on a data set, and what people made of them."""

import os
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

import pandas as pd

from trulens_jury.display import Displayed, shown
from trulens_jury.errors import SuiteNotRunError
from trulens_jury.questions.stored import question_of
from trulens_jury.rules.scores import Aggregation
from trulens_jury.runs import frames
from trulens_jury.runs.compare import Compared, Comparison, compared
from trulens_jury.runs.gate import faults
from trulens_jury.runs.pairing import Side
from trulens_jury.runs.recorded_rows import rows_of
from trulens_jury.runs.review_store import ReviewStore
from trulens_jury.runs.reviewed import ReviewedRows
from trulens_jury.runs.revote import revoted
from trulens_jury.runs.summary import cost_figures, outcome_figures
from trulens_jury.store.records import Header, Item, Receipt, Row
from trulens_jury.store.store import DEFAULT_STORE, Location, SavedRun, SavedSuite, Store
from trulens_jury.votes import Decision


class JuryRun(ReviewedRows, Displayed):
    """What `evaluate` returns. Each DataFrame that it gives is the caller's own copy."""

    def __init__(
        self,
        header: Header,
        rows: Sequence[Row],
        reviews: ReviewStore,
        *,
        name: str,
        run_id: int | None = None,
        receipt: Receipt | None = None,
    ) -> None:
        question = question_of(header.jury, header.questions)
        if "voting" in header.jury["rule"]:
            header = header._replace(threshold=question.default_threshold)
        super().__init__(question, header, rows, reviews)
        self.id = run_id
        self.name = name
        self.at = datetime.fromisoformat(header.at)
        # Verdicts that `revote` combined by an aggregation are scores.
        self.kind = "verdict" if "voting" in header.jury["rule"] else "score"
        self.jury = header.jury
        self.jurors = header.jurors
        self.rule_name = header.rule_name
        self.threshold = header.threshold
        self.arguments = header.arguments
        self.questions = header.questions
        self.size = header.size
        self.complete = len(rows) == header.size
        self.store = reviews.store.shown if reviews.store else None
        self.tags = frames.tag_names(rows)
        self._receipt = receipt

    @classmethod
    def load(cls, store: Location = DEFAULT_STORE, name: str | int | None = None) -> JuryRun:
        """The latest run in `store`, the latest of that `name`, or the run with that id."""
        with Store(store) as opened:
            found = opened.find(name)
            if isinstance(found, SavedSuite):
                runs = ", ".join(run.name for run in found.runs.values())
                problem = f"{found.name!r} is a suite. Name one of its runs: {runs}."
                raise SuiteNotRunError(problem, "Or open it with Suite.load.")
            return cls.from_saved(opened, found)

    @classmethod
    def from_saved(cls, store: Store, saved: SavedRun) -> JuryRun:
        rows = store.rows(saved.id)
        known: dict[str, Any] = {"name": saved.name, "run_id": saved.id, "receipt": saved.receipt}
        return cls(saved.header, rows, ReviewStore(rows, store), **known)

    @classmethod
    def from_session(
        cls,
        session: Any,
        metric: Any = None,
        *,
        store: Location | None = DEFAULT_STORE,
        app_name: str | None = None,
        app_version: str | None = None,
    ) -> JuryRun:
        """The decisions that TruLens apps recorded for `metric`, a `Metric` or its name.

        `store` keeps the overrides and audit draws, and is not created before the first of them.
        """
        metric = getattr(metric, "name", metric)
        name, header, rows = rows_of(
            session, metric=metric, app_name=app_name, app_version=app_version
        )
        reviews = ReviewStore(rows, None if store is None else Store(store))
        return cls(header, rows, reviews, name=name)

    def take_tables_from(self, earlier: JuryRun) -> None:
        """Where this run is `earlier` with more rows, make only the new part of each table."""
        rows = self._rows[len(earlier) :]
        added = JuryRun(self._header, rows, self._reviews, name=self.name)
        for table in {"_inputs", "_decisions", "_votes"} & vars(earlier).keys():
            parts = [getattr(earlier, table), getattr(added, table)]
            vars(self)[table] = pd.concat(parts, ignore_index=True)

    @property
    def votes(self) -> pd.DataFrame:
        """One row for each vote."""
        votes = self._votes.copy()
        votes.attrs = {"question": self.question.to_dict(), "threshold": self.threshold}
        return votes

    @property
    def points(self) -> pd.DataFrame:
        """For each point of a checklist, the share of the jury's decisions that found it met."""
        return frames.points_frame(self._rows, self.question.point_names)

    def input(self, item: Item) -> dict[str, Any]:
        return dict(self._row(item).input)

    def decision(self, item: Item) -> Decision:
        """The jury's own decision on `item`, whatever people said later."""
        return self.question.with_passed(self._row(item).decision)

    def revote(
        self,
        rule: Aggregation | None = None,
        *,
        weights: Sequence[float] | None = None,
        threshold: float | None = None,
        quorum: int | None = None,
        min_confidence: float | None = None,
    ) -> JuryRun:
        """This run under another aggregation or voting method. It makes no call."""
        if "panels" in self.jury:
            raise ValueError("Several panels made these decisions. Revote one app_version's.")
        given = {
            "weights": weights,
            "threshold": threshold,
            "quorum": quorum,
            "min_confidence": min_confidence,
        }
        options = {name: value for name, value in given.items() if value is not None}
        header, rows = revoted(self._header, self.question, self._rows, rule, options)
        return JuryRun(header, rows, self._reviews, name=f"{self.name} ({header.rule_name})")

    def compare(self, other: JuryRun) -> Comparison:
        """What moved from this run to `other`, and whether it is more than noise."""
        if not isinstance(other, JuryRun):
            raise TypeError(f"Cannot compare with {other!r}. Pass a JuryRun: see JuryRun.load.")
        return compared(self._compared, other._compared)

    def check(self, pass_rate: float | None = None, baseline: JuryRun | None = None) -> None:
        """Raise an AssertionError that shows the worst items, unless this run is good enough.

        It must have no failed or unjudged row, reach `pass_rate`, and not fall below `baseline`
        by more than noise.
        """
        __tracebackhide__ = True  # For pytest, which then shows the user's own line.
        if not isinstance(baseline, JuryRun | None):
            raise TypeError(f"Cannot use baseline={baseline!r}. Pass a run: see JuryRun.load.")
        if found := faults(self, pass_rate, baseline):
            raise AssertionError("\n\n".join(found))

    def summary(self) -> dict[str, Any]:
        """Counts, pass rate and cost, as JSON. Failed and inconclusive rows never pass."""
        audit, estimate = self._audit(), None
        if not audit.obstacle:
            estimate = self._estimate(audit, 0.95)._asdict() | {"labels": len(audit.labels)}
        return {
            "id": self.id,
            "name": self.name,
            "at": self._header.at,
            "kind": self.kind,
            "metric": self.jury["name"],
            "higher_is_better": self.question.higher_is_better,
            "rule": self.rule_name,
            "jurors": self.jurors,
            "complete": self.complete,
            "unjudged": self.size - len(self),
            **outcome_figures(self.decisions, self.question),
            "points": dict(self.points.dropna()[["point", "rate"]].to_numpy().tolist()) or None,
            **cost_figures(self._decisions, self._votes),
            **(self._receipt._asdict() if self._receipt else dict.fromkeys(Receipt._fields)),
            "estimate": estimate,
            "estimate_note": audit.note,
        }

    def report(self, path: str | os.PathLike[str]) -> Any:
        """Write one HTML file that opens with no network."""
        return shown("report", "write_report", self, path)

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        rows = len(self) if self.complete else f"{len(self)} of {self.size}"
        return f"<JuryRun {self.name!r}: {rows} rows, {self.rule_name} of {self.jurors}>"

    @property
    def _compared(self) -> Compared:
        has_ids = self._header.has_ids
        if has_ids is None:
            has_ids = any(row.item != position for position, row in enumerate(self._rows))
        return Compared(self.question, self.arguments, Side(self._rows, has_ids), self._decisions)

    @cached_property
    def _votes(self) -> pd.DataFrame:
        return frames.votes_frame(self._rows, self.question)
