"""A run's jobs on the workers of a `concurrent.futures.Executor`, some rows a task."""

import math
import os
from collections import deque
from collections.abc import Collection, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from functools import partial
from itertools import batched
from typing import NamedTuple

from trulens_jury.base_jury import BaseJury
from trulens_jury.costs.budget import Budget, Estimate, Hold
from trulens_jury.costs.forecast import Experience, Totals
from trulens_jury.costs.meter import Meter
from trulens_jury.panel.events import Job, News, Undecided
from trulens_jury.panel.health import PanelDownError
from trulens_jury.panel.many import Poller
from trulens_jury.portable import Portable

# A worker that dies takes its tasks' votes with it.
_ROWS_A_TASK = 32


class _Task(NamedTuple):
    jury: Portable
    jobs: Sequence[Job]
    concurrency: int | None
    retried: set[str]
    # The part of the run's cap that this task may spend.
    max_cost: float | None
    knowledge: Mapping[str, tuple[Totals, Experience]]


class _Result(NamedTuple):
    events: News
    failure: BaseException | None
    spent: float
    learned: Mapping[str, Experience]


class _Running(NamedTuple):
    jobs: Sequence[Job]
    hold: Hold | None
    has_whole_cap: bool


class Cluster:
    def __init__(
        self, executor: Executor, jury: BaseJury, concurrency: int | None, meter: Meter
    ) -> None:
        self._executor, self._meter = executor, meter
        processes, slots = _capacity(executor)
        self._tasks = min(slots, concurrency or slots)
        self._rows_at_once = concurrency and concurrency // self._tasks
        self._jury = jury.portable(processes)

    def ask(self, jobs: Sequence[Job], retried: Collection[str]) -> Generator[News]:
        """Like a `Poller`'s. After a task fails, those under way are heard out before it raises."""
        size = min(_ROWS_A_TASK, max(math.ceil(len(jobs) / self._tasks), 1))
        waiting = deque(batched(jobs, size))
        running: dict[Future[_Result], _Running] = {}
        failure: BaseException | None = None
        # Under a cap, the first task goes alone to learn the prices, and the last to spend it all.
        at_once = self._tasks if self._meter.budget is None else 1
        is_cap_near = False
        try:
            while waiting or running:
                while waiting and len(running) < at_once:
                    hold = self._allowance(at_once - len(running), is_first=not running)
                    task = self._submit(waiting[0], retried, hold)
                    running[task] = _Running(waiting.popleft(), hold, has_whole_cap=at_once == 1)
                for task in wait(running, return_when=FIRST_COMPLETED).done:
                    ended = running.pop(task)
                    result = self._result_of(task, ended.hold)
                    failure = failure or result.failure
                    undecided = Undecided(ended.jobs)
                    undecided.note(result.events)
                    if failure or (undecided.jobs and ended.has_whole_cap):
                        waiting.clear()
                    elif undecided.jobs:
                        waiting.appendleft(tuple(undecided.jobs))
                        is_cap_near = True
                    at_once = 1 if is_cap_near else self._tasks
                    yield result.events
        finally:
            for task, (_, hold, _) in running.items():
                task.cancel()
                self._settle(hold, None)
        if failure:
            raise failure

    def _allowance(self, free_slots: int, *, is_first: bool) -> Hold | None:
        """A worker cannot reach the run's budget, so each task takes a share of it along."""
        budget = self._meter.budget
        if budget is None:
            return None
        if is_first:
            # Another jury of a suite may hold the rest, and give some of it back.
            return budget.hold(lambda: Estimate(0, 0, _share(budget, free_slots))) or Hold(0.0)
        return budget.hold_share(1 / free_slots)

    def _submit(
        self, jobs: Sequence[Job], retried: Collection[str], hold: Hold | None
    ) -> Future[_Result]:
        knowledge = {name: (each.past, each.seen) for name, each in self._meter.forecasts.items()}
        max_cost = None if hold is None else hold.dollars
        task = _Task(self._jury, jobs, self._rows_at_once, set(retried), max_cost, knowledge)
        # Not as an argument, which Dask would search for tasks and keys of its own.
        return self._executor.submit(partial(_work, task))

    def _result_of(self, task: Future[_Result], hold: Hold | None) -> _Result:
        if failure := task.exception():
            self._settle(hold, None)
            return _Result([], failure, 0.0, {})
        result = task.result()
        self._settle(hold, result.spent)
        for name, experience in result.learned.items():
            self._meter.forecasts[name].add(experience)
        return result

    def _settle(self, hold: Hold | None, spent: float | None) -> None:
        """A task that was not heard from may have spent all that it had."""
        if hold and self._meter.budget:
            self._meter.budget.settle(hold, hold.dollars if spent is None else spent)


def _share(budget: Budget, parts: int) -> float:
    return max(budget.max_cost - budget.spent, 0.0) / parts


def _work(task: _Task) -> _Result:
    jury = task.jury()
    meter = Meter(jury.panel, None if task.max_cost is None else Budget(task.max_cost))
    for name, forecast in meter.forecasts.items():
        forecast.past, forecast.seen = task.knowledge[name]
    poller = Poller(jury.panel, jury.rule, task.concurrency, meter.around)
    events: News = []
    failure = None
    try:
        for news in poller.ask(meter.until_stopped(task.jobs), task.retried):
            events += news
    except PanelDownError as error:
        failure = error
    learned = {name: forecast.learned for name, forecast in meter.forecasts.items()}
    return _Result(events, failure, meter.budget.spent if meter.budget else 0.0, learned)


def _capacity(executor: Executor) -> tuple[int, int]:
    """How many processes it has, and how many tasks it runs at once. `Executor` cannot say."""
    if type(executor).__module__.startswith("distributed."):
        threads = executor._client.nthreads()  # type: ignore[attr-defined]
        return max(len(threads), 1), max(sum(threads.values()), 1)
    workers = getattr(executor, "_max_workers", None) or os.cpu_count() or 1
    return workers, workers
