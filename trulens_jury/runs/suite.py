"""Several juries' runs on one data set."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property, reduce
from typing import Any

import pandas as pd

from trulens_jury.display import Displayed, shown
from trulens_jury.runs import frames, gate
from trulens_jury.runs.compare import Comparison
from trulens_jury.runs.run import JuryRun
from trulens_jury.runs.summary import known_total
from trulens_jury.store.records import item_key
from trulens_jury.store.store import DEFAULT_STORE, Location, SavedSuite, Store

PassRates = float | Mapping[str, float] | None

_TABLE_COLUMNS = (
    *("rows", "passed", "pass_rate", "pass_rate_low", "pass_rate_high"),
    *("mean_score", "needs_review", "failed", "cost_usd"),
)


class Suite(Displayed, Mapping[str, JuryRun]):
    """What `evaluate` returns for several juries: each one's `JuryRun`, by its name."""

    def __init__(self, runs: Mapping[str, JuryRun], *, name: str, suite_id: int | None) -> None:
        self._runs = dict(runs)
        self._first = next(iter(runs.values()))
        self.id, self.name = suite_id, name
        self.at, self.store = self._first.at, self._first.store
        self.size = max(run.size for run in runs.values())
        self.complete = all(run.complete for run in runs.values())

    @classmethod
    def load(cls, store: Location = DEFAULT_STORE, name: str | int | None = None) -> Suite:
        """The latest suite in `store`, the latest of that `name`, or the suite with that id."""
        if name is None:
            with Store(store) as opened:
                suites = (each.id for each in opened.entries() if isinstance(each, SavedSuite))
                name = next(suites, None)
        found = load_saved(store, name)
        if not isinstance(found, Suite):
            raise ValueError(f"{found.name!r} is the run of one jury. Open it with JuryRun.load.")
        return found

    @property
    def decisions(self) -> pd.DataFrame:
        """One row for each item: each jury's final score and whether it passed, then the tags."""
        table = self._inputs[["item"]].copy()
        for name, run in self.items():
            own = _by_item(run.decisions).reindex(table.index)
            for column in ("score", "passed", *(["verdict"] if run.question.verdicts else [])):
                table[f"{name}_{column}"] = own[column]
        tags = self._inputs.filter([name for name in self._first.tags if name not in table])
        return table.join(tags).reset_index(drop=True)

    @property
    def inputs(self) -> pd.DataFrame:
        """What was judged: `item`, and a column for each parameter that any jury read."""
        return self._inputs.reset_index(drop=True)

    @property
    def table(self) -> pd.DataFrame:
        """One row for each jury: its pass rate with the 95% interval, its counts and its cost."""
        summaries = ((name, run.summary()) for name, run in self.items())
        rows = [[name, *(figures[key] for key in _TABLE_COLUMNS)] for name, figures in summaries]
        return pd.DataFrame(rows, columns=["jury", *_TABLE_COLUMNS]).astype({"cost_usd": float})

    def summary(self) -> dict[str, Any]:
        """The totals as JSON, with each jury's own summary under "runs"."""
        runs = {name: run.summary() for name, run in self.items()}
        passed = self.decisions[[f"{name}_passed" for name in self]].fillna(False)

        def total(figure: str) -> float | None:
            return known_total(pd.Series([each[figure] for each in runs.values()], dtype=float))

        asked = total("votes_asked")
        return {
            "id": self.id,
            "name": self.name,
            "at": self.at.isoformat(timespec="microseconds"),
            "kind": "suite",
            "complete": self.complete,
            "rows": self.size,
            "passed_all": int(passed.all(axis=1).sum()),
            "cost_usd": total("cost_usd"),
            "cost_is_partial": any(each["cost_is_partial"] for each in runs.values()),
            "votes_asked": None if asked is None else int(asked),
            "spent_usd": total("spent_usd"),
            "runs": runs,
        }

    def compare(self, other: Suite) -> dict[str, Comparison]:
        """What moved from this suite to `other`, for each jury that both have."""
        return {name: self[name].compare(other[name]) for name in self.shared_with(other)}

    def shared_with(self, other: Suite) -> list[str]:
        if not isinstance(other, Suite):
            raise TypeError(f"Cannot compare a suite with {other!r}. Pass a Suite: see Suite.load.")
        if not (names := [name for name in self if name in other]):
            raise ValueError(f"{self.name!r} and {other.name!r} have no jury's name in common.")
        return names

    def check(self, pass_rate: PassRates = None, baseline: Suite | None = None) -> None:
        """`JuryRun.check`, for every jury. `pass_rate` is one for all, or a dict by jury."""
        __tracebackhide__ = True  # For pytest, which then shows the user's own line.
        if found := self.faults(pass_rate, baseline):
            raise AssertionError("\n\n".join(found))

    def faults(self, pass_rate: PassRates = None, baseline: Suite | None = None) -> list[str]:
        """What `check` would say, as a paragraph for each fault."""
        rates = pass_rate if isinstance(pass_rate, Mapping) else dict.fromkeys(self, pass_rate)
        if unknown := [name for name in rates if name not in self]:
            raise ValueError(f"This suite has no jury {unknown[0]!r}. It has {', '.join(self)}.")
        before = {} if baseline is None else baseline
        if baseline is not None:
            self.shared_with(baseline)
        found = [
            f"The baseline has the jury {name!r}, and {self.name!r} does not."
            for name in before
            if name not in self
        ]
        for name, run in self.items():
            found += gate.faults(run, rates.get(name), before.get(name))
        return found

    def report(self, path: str | os.PathLike[str]) -> Any:
        """Write one HTML file, for all the juries, that opens with no network."""
        return shown("report", "write_report", self, path)

    def __getitem__(self, name: str) -> JuryRun:
        if name not in self._runs:
            raise KeyError(f"This suite has no jury {name!r}. It has {', '.join(self._runs)}.")
        return self._runs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._runs)

    def __len__(self) -> int:
        return len(self._runs)

    def __repr__(self) -> str:
        return f"<Suite {self.name!r}: {self.size} rows, {', '.join(self)}>"

    @cached_property
    def _inputs(self) -> pd.DataFrame:
        """Indexed by item. In a suite that was stopped, some juries lack some items."""
        fullest_first = sorted(self.values(), key=lambda run: -len(run))
        tables = [_by_item(run.inputs) for run in fullest_first]
        items = reduce(lambda one, other: one.union(other, sort=False), (t.index for t in tables))
        columns: dict[str, pd.Series[Any]] = {}
        for table in tables:
            for name, cells in table.astype(object).reindex(items).items():
                known = columns.get(str(name), cells)
                columns[str(name)] = known.where(known.notna(), cells)
        return pd.DataFrame(columns).assign(item=frames.items_column(columns["item"]).to_numpy())


def load_saved(store: Location = DEFAULT_STORE, name: str | int | None = None) -> JuryRun | Suite:
    """The run or the suite that `name` stands for."""
    with Store(store) as opened:
        found = opened.find(name)
        if not isinstance(found, SavedSuite):
            return JuryRun.from_saved(opened, found)
        runs = {key: JuryRun.from_saved(opened, saved) for key, saved in found.runs.items()}
    return Suite(runs, name=found.name, suite_id=found.id)


def _by_item(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(pd.Index(list(map(item_key, table["item"])), dtype=object))
