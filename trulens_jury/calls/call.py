"""One juror's work on one input, as the juror sees it."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any, Protocol

from trulens_jury.calls.clock import LOOK_SECONDS, Clock, OutOfTimeError
from trulens_jury.calls.request import Reply, Request, Usage
from trulens_jury.calls.threads import threads


class Fetcher(Protocol):
    """What a call needs of a transport."""

    def fetch(self, request: Request, call: Call) -> Reply: ...


class Call(ABC):
    """Carries the deadline to the juror, and the bill back. The panel supplies `send`."""

    def __init__(self, clock: Clock, timeout: float, loop: asyncio.AbstractEventLoop | None):
        self.clock = clock
        self.timeout = timeout
        self.tokens: int | None = None
        self.costs: list[float | None] = []
        # Each reply's usage, and the characters of its text.
        self.usages: list[tuple[Usage | None, int]] = []
        # Answers requests in the server's place: with made-up replies, or those of a batch.
        self.substitute: Callable[[Fetcher, Request], Reply] | None = None
        self.share_of_price = 1.0
        self._loop = loop
        self._lock = threading.Lock()

    @abstractmethod
    def send[T](self, request: Callable[[], T]) -> T:
        """Make one request to the juror's server, within its rate limit and with retries."""

    def complete(self, transport: Fetcher, request: Request) -> Reply:
        """Every request to a model passes through here."""
        if self.substitute is None:
            reply = transport.fetch(request, self)
        else:
            reply = self.substitute(transport, request)
        self.usages.append((reply.usage, len(reply.text)))
        self.charge(reply.tokens, reply.dollars)
        return reply

    def charge(self, tokens: int | None, dollars: float | None) -> None:
        with self._lock:
            self.costs.append(dollars)
            if tokens is not None:
                self.tokens = (self.tokens or 0) + tokens

    def wait_for(self, answer: Awaitable[Any]) -> Any:
        """An async juror's answer. It is cancelled when the clock runs out."""

        async def awaited() -> Any:
            return await answer

        running = asyncio.run_coroutine_threadsafe(awaited(), self._loop or threads.event_loop())
        ended = threading.Event()
        running.add_done_callback(lambda _: ended.set())
        while (left := self.clock.left()) > 0:
            if ended.wait(min(left, LOOK_SECONDS)):
                return running.result()
        running.cancel()
        raise OutOfTimeError


current_call: ContextVar[Call] = ContextVar("current_call")
