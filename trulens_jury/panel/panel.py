"""The jurors of one jury and how they are polled, from a thread or a coroutine."""

import asyncio
import copy
import math
import weakref
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from numbers import Real
from queue import Empty, SimpleQueue
from typing import get_args

from trulens_jury.calls.threads import threads
from trulens_jury.jurors.judge import Judge
from trulens_jury.panel.pending_vote import CallOptions, PendingVote
from trulens_jury.panel.poll import Poll
from trulens_jury.panel.runner import JurorRunner
from trulens_jury.questions.parameters import Case
from trulens_jury.rules.base import Polling, Rule

_A_DAY = 86_400


class _Lifetime:
    pass


def _close(runners: Sequence[JurorRunner]) -> None:
    for runner in runners:
        # On another thread: the collector may run while this one holds a lock that closing takes.
        threads.run(runner.close)


class Panel:
    def __init__(
        self,
        jurors: Sequence[Judge],
        reserves: Sequence[Judge] = (),
        *,
        polling: Polling = "all",
        timeout: float = 120.0,
        max_workers: int | None = None,
    ) -> None:
        if polling not in get_args(Polling):
            choices = ", ".join(get_args(Polling))
            raise ValueError(f"Unknown polling {polling!r}. Choose one of {choices}.")
        if not isinstance(timeout, Real) or not 0 < timeout <= _A_DAY:
            raise ValueError(f"Cannot use timeout={timeout!r}. Pass seconds, above 0, up to a day.")
        if max_workers is not None and not (isinstance(max_workers, int) and max_workers >= 0):
            raise ValueError(f"Cannot use max_workers={max_workers!r}. Pass 1 or more, or None.")
        self.jurors: tuple[Judge, ...] = tuple(jurors)
        self.reserves: tuple[Judge, ...] = tuple(reserves)
        self.polling: Polling = polling
        self.timeout: float = float(timeout)
        judges = (*jurors, *reserves)
        secrets = [secret for judge in judges for secret in judge.secrets()]
        self.runners: list[JurorRunner] = [
            JurorRunner(judge, self.timeout, secrets) for judge in judges
        ]
        self.max_workers: int = max_workers or len(self.runners)
        # Each copy made by `polled` shares this, so the calls end when the last copy is deleted.
        self._lifetime = _Lifetime()
        weakref.finalize(self._lifetime, _close, self.runners).atexit = False
        seen: Counter[str | None] = Counter()
        for judge in judges:
            judge.trial = seen[judge.identity]
            seen[judge.identity] += 1

    @cached_property
    def price_rank(self) -> list[int]:
        """Each judge's place, cheapest first. One of unknown price keeps its place in the panel."""
        prices = [runner.judge.estimate(Case({})) for runner in self.runners]
        priced = [judge for judge, price in enumerate(prices) if price is not None]
        places = dict(
            zip(sorted(priced, key=lambda j: prices[j] or -math.inf), priced, strict=True)
        )
        return [places.get(judge, judge) for judge in range(len(prices))]

    def polled(self, polling: Polling) -> Panel:
        """The same jurors, circuit breakers and all, under another polling."""
        twin = copy.copy(self)
        twin.polling = polling
        return twin

    def poll(self, rule: Rule, case: Case) -> Poll:
        inbox: SimpleQueue[PendingVote] = SimpleQueue()
        poll = Poll(self, rule, case, CallOptions(), inbox.put)
        try:
            while (wait := poll.advance()) is not None:
                with suppress(Empty):
                    poll.receive(inbox.get(timeout=wait))
                    while not inbox.empty():
                        poll.receive(inbox.get())
        except BaseException:
            _cancel(poll)
            raise
        finally:
            poll.abandon()
        return poll

    async def apoll(self, rule: Rule, case: Case) -> Poll:
        loop = asyncio.get_running_loop()
        inbox: SimpleQueue[PendingVote] = SimpleQueue()
        news = asyncio.Event()

        def deliver(pending: PendingVote) -> None:
            inbox.put(pending)
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(news.set)

        poll = Poll(self, rule, case, CallOptions(loop=loop), deliver)
        try:
            while (wait := poll.advance()) is not None:
                alarm = loop.call_later(wait, news.set)
                try:
                    await news.wait()
                finally:
                    alarm.cancel()
                news.clear()
                while not inbox.empty():
                    poll.receive(inbox.get())
        except BaseException:
            _cancel(poll)
            raise
        finally:
            poll.abandon()
        return poll


def _cancel(poll: Poll) -> None:
    """The caller has gone, so nobody will read the votes that are still out."""
    for pending in poll.out.values():
        pending.cancel()
