"""Sends a juror's requests within its rate limit, and again where the error can pass."""

import asyncio
import random
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from math import inf
from time import monotonic, sleep
from typing import Any

from tenacity import RetryCallState, Retrying

from trulens_jury.calls.call import Call
from trulens_jury.calls.clock import LOOK_SECONDS, Clock, OutOfTimeError
from trulens_jury.calls.failures import RequestError
from trulens_jury.panel.rate_limit import RateLimiter
from trulens_jury.providers.errors import failure_of
from trulens_jury.votes import INPUT_CAUSES

ATTEMPTS = 4
_FIRST_BACKOFF = 0.5
# A run waits out a limit by the minute, however short its `timeout`, but not one by the hour.
_LONGEST_WAIT = 90.0


class AbandonedError(Exception):
    """The decision is made, so no more is spent on this vote."""


class LiveCall(Call):
    """`patient` is for a run, where waiting for a rate limit costs neither time nor attempts."""

    def __init__(
        self,
        clock: Clock,
        timeout: float,
        loop: asyncio.AbstractEventLoop | None,
        limiter: RateLimiter | None,
        patient: bool,
    ) -> None:
        super().__init__(clock, timeout, loop)
        self.limiter = limiter
        self.patient = patient
        self.is_abandoned = False
        self.was_throttled = False
        # Whether a rate limit, rather than the server's work, is what the call is waiting for.
        self.is_held_back = False
        self.last_failure: RequestError | None = None
        self._has_sent = False

    def send[T](self, request: Callable[[], T]) -> T:
        assert self.limiter is not None, "Only providers send requests."
        return _Attempts(self, self.limiter, request).run()  # type: ignore[no-any-return]

    def is_too_long_a_wait(self, failure: RequestError) -> bool:
        return (failure.wait or 0) > max(self.timeout, _LONGEST_WAIT)

    def stop_if_unwanted(self) -> None:
        if self.clock.left() <= 0:
            raise OutOfTimeError
        # A run saves a late vote, so it finishes one that it has begun to pay for.
        if self.is_abandoned and not (self.patient and self.costs):
            raise AbandonedError

    def wait(self, seconds: float) -> None:
        until = monotonic() + seconds
        while (left := until - monotonic()) > 0:
            sleep(min(left, LOOK_SECONDS))
            self.stop_if_unwanted()

    def take_turn(self, limiter: RateLimiter) -> None:
        if self._has_sent or self.clock.left() <= 0:
            self.stop_if_unwanted()
        self._has_sent = True
        if not limiter.is_throttled:
            return self._obey_rpm(limiter)
        self.was_throttled = self.is_held_back = True
        # The server's rate is only our guess, so it may not use up a caller's time.
        patience = inf if self.patient else max(self.clock.left(), 0) / 4
        with self.free_if(self.patient), limiter.spaced(patience):
            self.stop_if_unwanted()
            return self._obey_rpm(limiter)

    def free_if(self, is_free: bool) -> AbstractContextManager[None]:
        return self.clock.paused() if is_free else nullcontext()

    def _obey_rpm(self, limiter: RateLimiter) -> None:
        while not limiter.take_turn():
            self.was_throttled = self.is_held_back = True
            delay = limiter.delay_for_rpm()
            if not self.patient and delay >= self.clock.left():
                raise OutOfTimeError(f"its rpm allows no request for another {delay:.0f} s")
            with self.free_if(self.patient):
                self.wait(delay)
        self.is_held_back = False


class _Attempts:
    """The attempts at one request."""

    def __init__(self, call: LiveCall, limiter: RateLimiter, request: Callable[[], Any]) -> None:
        self._call, self._limiter, self._request = call, limiter, request
        self._counted = 0
        self._is_free = False
        self._backoff: float | None = None

    def run(self) -> Any:
        retrying = Retrying(
            retry=self._can_pass, wait=lambda _: self._backoff or 0, sleep=self._wait
        )
        return retrying(self._attempt)

    def _attempt(self) -> Any:
        self._backoff = None
        self._call.take_turn(self._limiter)
        sent_at = monotonic()
        try:
            with self._limiter.in_flight():
                reply = self._request()
        except OutOfTimeError:
            raise
        except Exception as error:
            self._plan_retry(failure_of(error, ()), sent_at)
            raise
        self._limiter.answered(sent_at)
        return reply

    def _plan_retry(self, failure: RequestError, sent_at: float) -> None:
        call, limiter = self._call, self._limiter
        if failure.cause in INPUT_CAUSES:
            limiter.answered(sent_at)
        # One request that is told to come back tomorrow must not hold up the others.
        if not failure.can_pass or call.is_too_long_a_wait(failure):
            return
        # A copy, without the traceback that would keep the request's frames alive.
        call.last_failure = RequestError(str(failure), failure.cause, status=failure.status)
        is_limited = failure.cause == "rate_limited"
        if is_limited:
            call.was_throttled = call.is_held_back = True
            limiter.refused(sent_at, failure.wait)
        self._is_free = is_limited and call.patient and limiter.is_answering(sent_at)
        self._counted += not self._is_free
        backoff = _FIRST_BACKOFF * 2 ** max(self._counted - 1, 0) * random.uniform(0.5, 1)
        if failure.wait is not None:
            backoff = failure.wait + random.uniform(0, 0.1)
        if self._counted < ATTEMPTS and (self._is_free or backoff < call.clock.left()):
            self._backoff = backoff

    def _can_pass(self, _: RetryCallState) -> bool:
        return self._backoff is not None

    def _wait(self, seconds: float) -> None:
        with self._call.free_if(self._is_free):
            self._call.wait(seconds)
