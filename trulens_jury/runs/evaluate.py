"""Judging a whole data set, asking only for the votes that the store lacks."""

import logging
from collections.abc import Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing, nullcontext
from numbers import Integral
from typing import Any, TypedDict, Unpack, overload

from trulens_jury.base_jury import BaseJury
from trulens_jury.costs.budget import Budget, BudgetError, budget_of
from trulens_jury.runs.data import Data
from trulens_jury.runs.dispatch import Dispatcher
from trulens_jury.runs.following import RunUnderWay, follow
from trulens_jury.runs.prepared import PreparedRows
from trulens_jury.runs.prepared_suite import prepared_suite
from trulens_jury.runs.progress import Progress
from trulens_jury.runs.recorder import RunRecorder
from trulens_jury.runs.run import JuryRun
from trulens_jury.runs.suite import Suite
from trulens_jury.store.store import DEFAULT_STORE, Location, SavedRun, SavedSuite, Store, runs_in

logger = logging.getLogger(__name__)


class _Options(TypedDict, total=False):
    columns: Mapping[str, Hashable] | None
    arguments: Mapping[str, Any] | None
    tags: Iterable[str]
    store: Location | None
    name: str | None
    concurrency: int | None
    executor: Executor | None
    refresh: bool
    progress: bool
    max_cost: float | Budget | None
    batch: bool


@overload
def evaluate(jury: BaseJury, data: Data, **options: Unpack[_Options]) -> JuryRun: ...


@overload
def evaluate(jury: Mapping[str, BaseJury], data: Data, **options: Unpack[_Options]) -> Suite: ...


def evaluate(
    jury: BaseJury | Mapping[str, BaseJury],
    data: Data,
    *,
    columns: Mapping[str, Hashable] | None = None,
    arguments: Mapping[str, Any] | None = None,
    tags: Iterable[str] = (),
    store: Location | None = DEFAULT_STORE,
    name: str | None = None,
    concurrency: int | None = None,
    executor: Executor | None = None,
    refresh: bool = False,
    progress: bool = True,
    max_cost: float | Budget | None = None,
    batch: bool = False,
) -> JuryRun | Suite:
    """Put every row of `data` to `jury`. The same call again asks only for what is missing.

    Args:
        jury: One jury, for a `JuryRun`. Or several by name, for a `Suite`.
        data: A DataFrame, a list of dicts, or the path of a CSV, TSV, JSON Lines, JSON, Parquet
            or xlsx file. Columns match the jury's parameters by name.
        columns: `{parameter: column}`, for those that do not.
        arguments: Fixed values for every call.
        tags: Columns to carry into the results, which `forget` can also go by.
        store: Where votes are saved: a path, a SQLite or PostgreSQL URL, or None.
        name: What `JuryRun.load` or `Suite.load` finds the result by.
        concurrency: The most rows in flight for a jury. By default it adapts to the servers.
        executor: Spreads the rows over its workers.
        refresh: Ask again for votes that the store has.
        progress: Show a progress bar.
        max_cost: The most dollars for this call. At the cap it raises `BudgetError`.
        batch: Send the requests through the vendors' half-price batch services, and wait.
    """
    _check_options(name, concurrency, executor)
    is_suite = isinstance(jury, Mapping)
    if isinstance(jury, Mapping):
        prepared = prepared_suite(jury, data, columns, arguments, tags)
    else:
        prepared = {"": PreparedRows(jury, data, columns, arguments, tags)}
    budget = budget_of(max_cost)
    dispatchers = [
        Dispatcher(
            each.jury, concurrency=concurrency, executor=executor, budget=budget, batch=batch
        )
        for each in prepared.values()
    ]
    with nullcontext() if store is None else Store(store) as opened:
        saved = _start(opened, name, prepared, is_suite)
        recorders = [
            RunRecorder(rows, opened, run, refresh=refresh)
            for rows, run in zip(prepared.values(), runs_in(saved), strict=True)
        ]
        total = sum(each.header.size for each in prepared.values())
        with closing(Progress(total, "decisions" if is_suite else "rows", shown=progress)) as bar:
            try:
                follow(list(map(RunUnderWay, recorders, dispatchers, strict=True)), bar)
            except BudgetError as stop:
                if store is None:
                    stop.next_step = "With no store, its votes are lost. Pass one to keep them."
                elif refresh:
                    stop.next_step = "To go on from the new votes, call again without refresh."
                raise
    runs = [recorder.finished_run() for recorder in recorders]
    if not is_suite:
        return runs[0]
    suite_id = None if store is None else saved.id
    return Suite(dict(zip(prepared, runs, strict=True)), name=saved.name, suite_id=suite_id)


def _start(
    store: Store | None, name: str | None, prepared: Mapping[str, PreparedRows], is_suite: bool
) -> SavedRun | SavedSuite:
    headers = {key: rows.header for key, rows in prepared.items()}
    if store is None:
        name = name or "run"
        runs = {key: SavedRun(0, f"{name}/{key}", header) for key, header in headers.items()}
        return SavedSuite(0, name, runs) if is_suite else SavedRun(0, name, headers[""])
    saved = store.start_suite(name, headers) if is_suite else store.start_run(name, headers[""])
    _warn_of_votes_not_reused(list(prepared.values()))
    return saved


def _check_options(name: object, concurrency: object, executor: object) -> None:
    if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise ValueError(f"Cannot use name={name!r}. Pass one line of text, or None.")
    if concurrency is not None and not (isinstance(concurrency, Integral) and int(concurrency) > 0):
        raise ValueError(f"Cannot use concurrency={concurrency!r}. Pass 1 or more, or None.")
    if executor is not None and not isinstance(executor, Executor):
        raise TypeError(
            f"A {type(executor).__name__} is not a concurrent.futures.Executor. "
            "For Dask, pass client.get_executor()."
        )


def _warn_of_votes_not_reused(prepared: Sequence[PreparedRows]) -> None:
    judges = (judge for rows in prepared for judge in rows.judges)
    if names := dict.fromkeys(judge.name for judge in judges if not judge.identified):
        logger.warning(
            "The votes of %s will not be reused by a later call, since nothing shows when their "
            "code changes. To reuse them, give each a version: Juror(..., version='1').",
            ", ".join(map(repr, names)),
        )
