"""A run in rounds: cast the votes that can be cast, send the requests they lack, and wait."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

from trulens_jury.batches.job import BatchError
from trulens_jury.batches.juror import BatchedJuror
from trulens_jury.batches.queue import BatchQueue
from trulens_jury.batches.replay import Replay, Wanted
from trulens_jury.calls.clock import LOOK_SECONDS
from trulens_jury.costs.budget import Budget, Estimate, Hold
from trulens_jury.costs.meter import Meter
from trulens_jury.panel.events import Arrived, Job, News, Undecided
from trulens_jury.panel.health import PanelDownError
from trulens_jury.panel.panel import Panel
from trulens_jury.panel.pending_vote import PendingVote
from trulens_jury.panel.second_try import watched
from trulens_jury.providers.batches.service import SHARE_OF_PRICE
from trulens_jury.providers.errors import failure_of
from trulens_jury.store.batches import BatchStore

logger = logging.getLogger(__name__)

_FIRST_WAIT, _LONGEST_WAIT = 0.1, 60.0
# A round may take a day, so none is begun for the last of the cap, unless it finishes the run.
_SHARE_WORTH_A_ROUND = 0.05
_WITH_ROUNDING = 1 + 1e-9

Poll = Callable[[Sequence[Job]], Generator[News]]


def batched_jurors(panel: Panel) -> dict[str, BatchedJuror]:
    """By name. Raises `BatchError` for one that could send no request, as when it has no key."""
    jurors = {}
    for judge in (each for each in (*panel.jurors, *panel.reserves) if each.can_be_batched):
        jurors[judge.name] = juror = BatchedJuror(judge)
        try:
            juror.service_key  # noqa: B018
        except Exception as error:
            failure = failure_of(error, judge.secrets())
            raise BatchError(f"Cannot make a batch for {judge.name!r}: {failure}") from None
    return jurors


def waits() -> Iterator[float]:
    """The seconds between looks at a job."""
    seconds = _FIRST_WAIT
    while True:
        yield seconds
        seconds = min(1.3 * seconds, _LONGEST_WAIT)


class Rounds:
    def __init__(self, panel: Panel, meter: Meter) -> None:
        self._meter = meter
        self._jurors = batched_jurors(panel)
        _say_asked_directly([name for name in meter.forecasts if name not in self._jurors])
        self.queue: BatchQueue | None = None
        # By the `id` of each case, which is all that a pending vote knows of its job.
        self._wanted: dict[int, list[Wanted]] = defaultdict(list)

    @contextmanager
    def around(self, pending: PendingVote) -> Iterator[None]:
        juror = self._jurors.get(pending.runner.judge.name)
        if juror is None or self.queue is None:
            with self._meter.around(pending):
                yield
            return
        replay = Replay(juror, self.queue.replies, pending)
        try:
            with replay.playing():
                yield
        finally:
            self._wanted[id(pending.case)] += replay.wanted
        self._meter.learn_from(pending)

    def run(
        self, poll: Poll, jobs: Sequence[Job], store: BatchStore, input_ids: Mapping[Any, str]
    ) -> Generator[News]:
        """`poll` must cast its votes inside `around`. `input_ids` are by job key."""
        jurors = self._jurors.values()
        inputs = {juror.vote_key(job.case): input_ids[job.key] for job in jobs for juror in jurors}
        self.queue = queue = BatchQueue(store)
        queue.pick_up(jurors, store.requests(inputs))
        undecided = Undecided(jobs)
        while True:
            yield from self._cast_votes(poll, undecided, queue, store)
            if not undecided.jobs:
                break
            if queue.was_cancelled:
                raise BatchError(
                    "A batch job was cancelled. What it had finished is saved, and the same call "
                    "sends the rest again."
                )
            wanted = [each for job in undecided.jobs for each in self._wanted[id(job.case)]]
            yield from self._buy(queue, queue.not_under_way(wanted), inputs)
            self._leave_out_those_not_served(queue)
        queue.look()
        store.delete_requests([key for keys in queue.replies.keys_of_vote.values() for key in keys])

    def _cast_votes(
        self, poll: Poll, undecided: Undecided, queue: BatchQueue, store: BatchStore
    ) -> Generator[News]:
        used: list[str] = []

        def note(events: News) -> None:
            # By now the votes that came before these are in the store, in their replies' place.
            store.delete_requests(used)
            used.clear()
            undecided.note(events)
            for vote_key in self._votes_cast(events):
                used.extend(queue.replies.keys_of_vote.pop(vote_key, ()))

        self._wanted.clear()
        try:
            yield from watched(poll(undecided.jobs), note)
        except PanelDownError:
            # Once the user has mended the cause, these must be asked again.
            store.delete_requests([*used, *queue.replies.refused_keys])
            raise
        note([])

    def _votes_cast(self, events: News) -> Iterator[str]:
        for job, vote in (event for event in events if isinstance(event, Arrived)):
            if vote.status != "skipped" and vote.juror in self._jurors:
                yield self._jurors[vote.juror].vote_key(job.case)

    def _buy(
        self, queue: BatchQueue, wanted: list[Wanted], inputs: Mapping[str, str]
    ) -> Iterator[News]:
        budget = self._meter.budget
        if budget is None:
            queue.submit(wanted, inputs)
            yield from _wait_for(queue)
            return
        if queue.jobs:
            # Those of an earlier call come first, since they too count against the cap.
            wanted, hold = [], budget.hold_share(0)
        else:
            wanted, hold = self._affordable(budget, wanted)
        before = queue.dollars
        try:
            queue.submit(wanted, inputs)
            yield from _wait_for(queue)
        finally:
            budget.settle(hold, hold.dollars if queue.jobs else queue.dollars - before)

    def _affordable(self, budget: Budget, wanted: list[Wanted]) -> tuple[list[Wanted], Hold]:
        """The first of `wanted` that the cap can pay for, and the money held for them."""
        # One dear row does not end a run, so long as the cap can pay for the rows after it.
        left = (budget.max_cost - budget.spent) * _WITH_ROUNDING
        too_dear = {each.vote_key for each in wanted if self._ceiling(each, is_alone=True) > left}
        wanted = [each for each in wanted if each.vote_key not in too_dear]
        if not wanted:
            raise budget.error()
        ceilings = list(accumulate(map(self._ceiling, wanted)))
        # Among a few requests, one long reply is not evened out by the others.
        dearest = max(each.seen.peaks.dollars for each in self._meter.forecasts.values())
        worst = ceilings[-1] + dearest * SHARE_OF_PRICE
        least = self._ceiling(wanted[0], is_alone=True)
        if budget.spent:
            least = max(least, min(ceilings[-1], budget.max_cost * _SHARE_WORTH_A_ROUND))
        hold = budget.hold(lambda: Estimate(least, least, worst))
        if hold is None:
            raise budget.error()
        room = hold.dollars - (worst - ceilings[-1])
        fitting = sum(ceiling <= room * _WITH_ROUNDING for ceiling in ceilings)
        return wanted[: max(fitting, 1)], hold

    def _ceiling(self, wanted: Wanted, *, is_alone: bool = False) -> float:
        forecast = self._meter.forecasts[wanted.juror.judge.name]
        if not forecast.is_listed:
            full = forecast.estimate(None).high if wanted.is_first_of_vote else 0.0
        elif is_alone:
            full = forecast.estimate(wanted.guess).high
        else:
            full = forecast.ceiling_in_a_batch(wanted.guess)
        return full * SHARE_OF_PRICE

    def _leave_out_those_not_served(self, queue: BatchQueue) -> None:
        names = [
            name for name, each in self._jurors.items() if each.service_key in queue.not_served
        ]
        _say_asked_directly(names)
        for name in names:
            del self._jurors[name]


def _wait_for(queue: BatchQueue) -> Iterator[News]:
    """No news, often enough for the progress bar and for Ctrl-C."""
    for seconds in waits():
        queue.look()
        if not queue.jobs:
            return
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            yield []
            time.sleep(min(left, LOOK_SECONDS))


def _say_asked_directly(names: Iterable[str]) -> None:
    if listed := ", ".join(map(repr, names)):
        logger.warning("No batch service, so asked directly and at the full price: %s.", listed)
