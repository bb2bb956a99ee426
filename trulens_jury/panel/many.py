"""Many decisions at once, from one thread."""

import gc
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from math import inf
from queue import Empty, SimpleQueue
from time import monotonic

from trulens_jury.panel.concurrency import Concurrency
from trulens_jury.panel.events import Arrived, Decided, Job, News
from trulens_jury.panel.health import PanelDownError, PanelHealth
from trulens_jury.panel.panel import Panel
from trulens_jury.panel.pending_vote import Around, CallOptions, PendingVote
from trulens_jury.panel.poll import Poll
from trulens_jury.rules.base import Rule

__all__ = ["Arrived", "Decided", "Job", "News", "PanelDownError", "Poller"]

_TICK = 0.1
# How long Ctrl-C waits for calls that are already being paid for.
_GRACE_SECONDS = 2.0
# The share of `timeout` that an answer must take before others may be queued behind it.
_SLOW_ANSWER = 1 / 10
# How many new objects start the garbage collector during a run.
_OBJECTS_TO_COLLECT_AT = 20_000


class _Row:
    """A job in flight."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.due_at = 0.0
        self.queued_jurors: set[str] = set()


class Poller:
    def __init__(
        self, panel: Panel, rule: Rule, concurrency: int | None, around: Around = nullcontext
    ) -> None:
        self._panel, self._rule = panel, rule
        self._options = CallOptions(patient=True, around=around)
        self._concurrency = Concurrency(concurrency, len(panel.jurors), panel.timeout)
        self._health = PanelHealth(panel, rule)
        self._inbox: SimpleQueue[tuple[_Row, PendingVote]] = SimpleQueue()
        self._rows: dict[_Row, Poll] = {}
        # Calls that are still out, though their rows are closed.
        self._late: set[PendingVote] = set()
        self._events: News = []
        self._unreported_votes = 0
        # When the oldest slow answer of this tick was asked for.
        self._served_from = inf

    def ask(self, jobs: Iterable[Job], retried: Collection[str]) -> Generator[News]:
        """What has happened, at least ten times a second. Jobs are `Decided` in any order.

        A job that needs a vote that was put off is left undecided.
        A KeyboardInterrupt, raised here or thrown in, gives the last votes before it goes on.
        """
        for runner in self._panel.runners:
            if runner.judge.name in retried:
                runner.breaker.half_open()
        try:
            with _collecting_less_often():
                yield from self._work_through(iter(jobs))
            yield from self._hear_out(inf)
        except KeyboardInterrupt:
            self._close_rows()
            yield from self._hear_out(_GRACE_SECONDS)
            raise
        finally:
            self._close_rows()
            while self._late:
                self._late.pop().cancel()
        if self._health.failure:
            raise self._health.failure

    def _work_through(self, jobs: Iterator[Job]) -> Iterator[News]:
        has_more = True
        while has_more or self._rows:
            tick_end = monotonic() + _TICK
            while (has_more or self._rows) and monotonic() < tick_end:
                if self._concurrency.is_time_to_save(self._unreported_votes):
                    break
                if has_more and len(self._rows) < self._concurrency.limit:
                    job = None if self._health.failure else next(jobs, None)
                    has_more = job is not None
                    if job is not None:
                        self._open(job)
                else:
                    self._receive(tick_end - monotonic())
            self._excuse_queued_calls()
            now = monotonic()
            for row in [row for row in self._rows if row.due_at <= now]:
                self._advance(row)
            yield self._news()

    def _hear_out(self, seconds: float) -> Iterator[News]:
        """The votes that no decision waits for, as far as they come within `seconds`."""
        end = monotonic() + seconds
        while True:
            while not self._inbox.empty():
                self._receive(0)
            is_over = monotonic() > end or not any(pending.may_come for pending in self._late)
            yield self._news()
            if is_over:
                return
            self._receive(_TICK)

    def _open(self, job: Job) -> None:
        row = _Row(job)
        deliver = partial(_deliver, self._inbox, row)
        self._rows[row] = Poll(self._panel, self._rule, job.case, self._options, deliver, job.known)
        self._advance(row)

    def _receive(self, timeout: float) -> None:
        with suppress(Empty):
            row, pending = self._inbox.get(timeout=max(timeout, 0))
            self._late.discard(pending)
            self._report(row, pending)
            if row in self._rows:
                self._rows[row].receive(pending)
                self._advance(row)
                if row not in self._rows:
                    self._concurrency.row_done()

    def _report(self, row: _Row, pending: PendingVote) -> None:
        vote = pending.vote
        if vote is None:
            return
        self._events.append(Arrived(row.job, vote))
        self._unreported_votes += 1
        self._concurrency.saw(pending)
        self._health.saw_vote(vote)
        was_answered = vote.status == "voted" or vote.is_lost_to_input
        if was_answered and pending.time_taken > self._panel.timeout * _SLOW_ANSWER:
            self._served_from = min(self._served_from, pending.asked_at)

    def _excuse_queued_calls(self) -> None:
        """A server that works in turn is not late with a call while it answers earlier ones."""
        # Calls that are made together reach the server in any order.
        behind = self._served_from - self._panel.timeout * _SLOW_ANSWER
        self._served_from = inf
        if behind == inf:
            return
        for row, poll in self._rows.items():
            for pending in poll.out.values():
                if pending.asked_at >= behind:
                    pending.restart_clock()
                    if pending.time_queued > self._panel.timeout / 2:
                        row.queued_jurors.add(pending.runner.judge.name)

    def _advance(self, row: _Row) -> None:
        poll = self._rows[row]
        wait = poll.advance()
        if wait is not None:
            row.due_at = monotonic() + wait
            if all(pending.is_put_off for pending in poll.out.values()):
                self._close(row)
            return
        self._close(row)
        decision = poll.decision()
        worth_retrying = frozenset(
            vote.juror
            for vote in poll.votes.values()
            if vote.cause == "circuit_open"
            or (vote.cause == "timed_out" and vote.juror in row.queued_jurors)
        )
        self._events.append(Decided(row.job, decision, worth_retrying))
        self._health.saw_decision(decision)

    def _close(self, row: _Row) -> None:
        poll = self._rows.pop(row)
        poll.abandon()
        self._late.update(pending for pending in poll.out.values() if not pending.is_put_off)

    def _close_rows(self) -> None:
        for row in list(self._rows):
            self._close(row)

    def _news(self) -> News:
        events, self._events, self._unreported_votes = self._events, [], 0
        return events


@contextmanager
def _collecting_less_often() -> Iterator[None]:
    """Votes in flight outlive the collector's young generations, which sets off full collections.

    With TruLens loaded, each stops every thread for tenths of a second, and looks like a queue.
    """
    usual = gc.get_threshold()
    is_ours = 0 < usual[0] < _OBJECTS_TO_COLLECT_AT
    if is_ours:
        gc.set_threshold(_OBJECTS_TO_COLLECT_AT)
    try:
        yield
    finally:
        if is_ours:
            gc.set_threshold(*usual)


def _deliver(inbox: SimpleQueue[tuple[_Row, PendingVote]], row: _Row, call: PendingVote) -> None:
    inbox.put((row, call))
