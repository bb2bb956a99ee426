"""When the next request to one provider may go: by the user's `rpm`, and by the server's 429s."""

import json
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from math import inf
from time import monotonic, sleep
from typing import Any
from weakref import WeakValueDictionary, finalize

from trulens_jury.calls.forks import RenewedAfterFork
from trulens_jury.integration import specs

# A limit is at most a minute's, so a server that is silent for longer has stopped answering.
_ANSWERING_SECONDS = 65.0
# A 429 cuts the rate, but no lower than what the server has been seen to accept.
_CUT = 0.85
# An answer raises it: gently near that mark, until so many in a row show that the limit has gone.
_RISE, _FAST_RISE, _CLEAR = 1.004, 1.0125, 40
_FIRST_RATE, _UNLIMITED = 20.0, 2000
# Of refusals in a row, only the first few cut. After more, the allowance is spent: wait for it.
_CUTS_IN_A_ROW, _SPENT = 3, 9
_LONGEST_HOLD = 4.0
_SAMPLE_REQUESTS = 20


class _Allowance:
    """Requests a second that a server accepts, measured from one refusal to a later one."""

    def __init__(self) -> None:
        self.rate = self._highest = 0.0
        self.sent = self._refused = 0
        self._since: float | None = None

    def refused(self, now: float) -> None:
        self._refused += 1
        if self._since is not None:
            if now - self._since < 1 or self.sent < _SAMPLE_REQUESTS:
                return
            accepted = (self.sent - self._refused) / (now - self._since)
            self._highest = max(self._highest, accepted)
            # Some servers refuse a share of requests at any rate, which must not wear it to zero.
            self.rate = max(accepted, 0.97 * self.rate, self._highest / 4)
        self._since, self.sent, self._refused = now, 0, 0


class RateLimiter(RenewedAfterFork):
    def __init__(self, rpm: float | None) -> None:
        # TruLens's meaning: a minute's requests may go at once.
        self._burst = max(int(rpm), 1) if rpm else 0
        self._period = 60 * self._burst / rpm if rpm else 0.0
        super().__init__()

    def renew(self) -> None:
        self._lock = threading.Lock()
        self._turnstile = threading.Lock()
        self._sent: deque[float] = deque(maxlen=max(self._burst, _UNLIMITED))
        self._in_flight: dict[object, float] = {}
        self._rate = inf
        self._allowance = _Allowance()
        self._refusals = self._answers = 0
        self._answered_at = self._cut_at = self._spent_at = self._held_until = self._slot = -inf

    def is_answering(self, before: float = inf) -> bool:
        """Whether the server has answered lately, or is at work on a request sent `before`."""
        with self._lock:
            oldest = next(iter(self._in_flight.values()), inf)
        return monotonic() - self._answered_at < _ANSWERING_SECONDS or oldest < before

    def delay_for_rpm(self) -> float:
        """Seconds until the user's limit allows another request."""
        if not self._burst or len(self._sent) < self._burst:
            return 0.0
        return self._sent[-self._burst] + self._period - monotonic()

    def take_turn(self) -> bool:
        """Claim the next request if the user's limit allows it now."""
        with self._lock:
            if self.delay_for_rpm() > 0:
                return False
            now = monotonic()
            self._sent.append(now)
            # On a busy machine a sleep ends late, so the next requests may catch up a little.
            gap = 1 / self._rate
            self._slot = min(max(self._slot + gap, now - 2 * gap), now)
            self._allowance.sent += 1
            return True

    @property
    def is_throttled(self) -> bool:
        return self._rate < inf and self.is_answering()

    @contextmanager
    def spaced(self, patience: float) -> Iterator[None]:
        """Hold the block until the server's rate allows it, for at most `patience` seconds."""
        give_up_at = monotonic() + patience
        turnstile = self._turnstile
        is_first = turnstile.acquire(timeout=min(patience, threading.TIMEOUT_MAX))
        try:
            while is_first and (delay := min(self._next_at(), give_up_at) - monotonic()) > 0:
                sleep(min(delay, 0.25))
            yield
        finally:
            if is_first:
                turnstile.release()

    @contextmanager
    def in_flight(self) -> Iterator[None]:
        ticket = object()
        with self._lock:
            self._in_flight[ticket] = monotonic()
        try:
            yield
        finally:
            with self._lock:
                self._in_flight.pop(ticket, None)

    def answered(self, sent_at: float) -> None:
        with self._lock:
            self._answered_at = monotonic()
            self._answers += 1
            is_near = 0 < self._allowance.rate <= self._rate and self._answers < _CLEAR
            rise = _RISE if is_near else _FAST_RISE
            self._rate = self._rate * rise if self._rate < _UNLIMITED else inf
            if sent_at > self._spent_at or self._refusals < _SPENT:
                self._refusals = 0

    def refused(self, sent_at: float, retry_after: float | None) -> None:
        with self._lock:
            now = monotonic()
            self._allowance.refused(now)
            # Requests sent before the last cut say nothing of the rate since.
            if sent_at <= self._cut_at:
                return
            self._cut_at, self._answers = now, 0
            self._refusals += 1
            if self._refusals <= _CUTS_IN_A_ROW:
                last_second = sum(at > now - 1 for at in self._sent)
                cut = _CUT * min(self._rate, max(last_second, _FIRST_RATE))
                self._rate = min(self._rate, max(cut, self._allowance.rate))
            elif self._refusals >= _SPENT:
                backoff = min(0.125 * 2 ** min(self._refusals - _SPENT, 10), _LONGEST_HOLD)
                self._held_until = now + max(retry_after or 0, backoff)
            else:
                self._spent_at = now

    def _next_at(self) -> float:
        return max(self._slot + 1 / self._rate, self._held_until)


_limiters: WeakValueDictionary[str | int, RateLimiter] = WeakValueDictionary()


def rate_limiter_of(provider: Any) -> RateLimiter:
    """One for each model, server and key, however many seats and juries it sits in.

    An `rpm` belongs to the provider object that was given it.
    """
    identity, rpm = specs.identity_of(provider), specs.rpm_of(provider)
    if identity is None or rpm:
        key: str | int = id(provider)
    else:
        account = [identity, sorted(specs.secrets_of(provider))]
        key = sha256(json.dumps(account, sort_keys=True).encode()).hexdigest()
    new = RateLimiter(rpm)
    limiter = _limiters.setdefault(key, new)
    if limiter is new:
        # It keeps what it has learned, and the `rpm` spent, for as long as the provider lives.
        finalize(provider, _forget, key, limiter)
    return limiter


def _forget(key: str | int, limiter: RateLimiter) -> None:
    if isinstance(key, int):  # Another provider may be given the same id.
        _limiters.pop(key, None)
