"""How one jury's jobs become votes: here, on a cluster or in batches, and within a cap."""

import logging
import tempfile
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trulens_jury.base_jury import BaseJury
from trulens_jury.costs.budget import Budget
from trulens_jury.costs.meter import Meter
from trulens_jury.panel.events import Job, News, Undecided
from trulens_jury.panel.many import Poller
from trulens_jury.panel.second_try import watched, with_second_tries
from trulens_jury.runs.cluster import Cluster
from trulens_jury.runs.usage import recall_usage, remember_usage
from trulens_jury.store.batches import BatchStore
from trulens_jury.store.store import Store

if TYPE_CHECKING:
    from trulens_jury.batches.rounds import Rounds

logger = logging.getLogger(__name__)

_JOBS_GO_ON = (
    "The batch jobs go on at the vendor. The same call picks them up, and cancel_batches or "
    "--cancel-batches stops them."
)


class Dispatcher:
    """Making one checks the options and the jurors' prices, and asks no juror."""

    def __init__(
        self,
        jury: BaseJury,
        *,
        concurrency: int | None = None,
        executor: Executor | None = None,
        budget: Budget | None = None,
        batch: bool = False,
    ) -> None:
        if batch and executor is not None:
            raise ValueError("Pass batch=True or an executor, not both: the vendor runs a batch.")
        self._jury, self._concurrency = jury, concurrency
        self._meter = Meter(jury.panel, budget)
        self._cluster = executor and Cluster(executor, jury, concurrency, self._meter)
        self._rounds: Rounds | None = None
        if batch:
            from trulens_jury.batches import rounds

            self._rounds = rounds.Rounds(jury.panel, self._meter)

    @property
    def progress(self) -> str:
        """What the run is waiting for, beyond its rows."""
        return self._rounds.queue.progress if self._rounds and self._rounds.queue else ""

    def news(
        self, jobs: Sequence[Job], store: Store | None, save_inputs: Callable[[], Mapping[Any, str]]
    ) -> Generator[News]:
        """Raises `BudgetError`, after the last news, if the cap has left a job undecided."""
        recall_usage(store, self._meter.forecasts.values())
        try:
            if self._rounds is None:
                yield from self._poll_within_cap(jobs)
            else:
                with self._store_for_batches(store) as kept:
                    yield from self._rounds.run(self._poll, jobs, BatchStore(kept), save_inputs())
        finally:
            remember_usage(store, self._meter.forecasts.values())

    def _poll_within_cap(self, jobs: Sequence[Job]) -> Generator[News]:
        if self._meter.budget is None:
            yield from self._poll(jobs)
            return
        undecided = Undecided(jobs)
        yield from watched(self._poll(jobs), undecided.note)
        if undecided.jobs:
            raise self._meter.budget.error()

    def _poll(self, jobs: Sequence[Job]) -> Generator[News]:
        if self._cluster:
            return with_second_tries(self._cluster.ask, jobs)
        around = (self._rounds or self._meter).around
        poller = Poller(self._jury.panel, self._jury.rule, self._concurrency, around)
        return with_second_tries(partial(self._ask, poller), jobs)

    def _ask(
        self, poller: Poller, jobs: Sequence[Job], retried: Collection[str]
    ) -> Generator[News]:
        return poller.ask(self._meter.until_stopped(jobs), retried)

    @contextmanager
    def _store_for_batches(self, store: Store | None) -> Iterator[Store]:
        if store is not None:
            try:
                yield store
            finally:
                if self.progress:
                    logger.warning(_JOBS_GO_ON)
            return
        from trulens_jury.batches.cancel import cancel_all

        with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "jobs.sqlite")) as passing:
            passing.create_if_missing()
            try:
                yield passing
            finally:
                # With no store, no later call could pick them up.
                if self._rounds and self._rounds.queue:
                    cancel_all(self._rounds.queue)
