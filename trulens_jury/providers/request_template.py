"""A request that a library has built, made again for other messages.

LiteLLM takes 2 to 8 ms of CPU to build a request, and the OpenAI client 1 ms, which limits a run.
Yet a juror's requests differ only in the text of their messages.
"""

import json
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from time import monotonic
from typing import Any, NamedTuple

from trulens_jury.calls.forks import RenewedAfterFork
from trulens_jury.calls.request import Request
from trulens_jury.providers.http import HttpClient, HttpRequest, RequestBuilt, current_exchange

# How long a template serves, and so how soon a new key takes effect in a busy process.
_FRESH_SECONDS = 5.0
_LONGEST_BUILD = 1.0
# The ends of the addresses whose replies we can read without the library.
_KNOWN_PATHS = ("/chat/completions", "/responses", "/messages", ":generateContent")


class RequestTemplate(NamedTuple):
    request: HttpRequest
    # The body: its fixed JSON, and between that the numbers of the messages whose text goes there.
    pieces: list[str | int]

    def filled(self, texts: Sequence[str]) -> HttpRequest:
        body = "".join(
            piece if isinstance(piece, str) else _quoted(texts[piece]) for piece in self.pieces
        )
        return self.request._replace(body=body.encode())


@dataclass
class _Burst:
    """Requests of one shape that are out at the same time."""

    # What the library built for the first of them, and the texts in it.
    built: HttpRequest | None = None
    texts: Sequence[str] = ()
    requests: int = 0
    began: float = field(default_factory=monotonic)
    is_built: threading.Event = field(default_factory=threading.Event)

    @cached_property
    def template(self) -> RequestTemplate | None:
        """Made on demand, since a request that is out alone has no use for one."""
        return self.built and template_of(self.built, self.texts)


class Templates(RenewedAfterFork):
    """The library builds the first request of a burst, and the others are copies of that."""

    def renew(self) -> None:
        self._bursts: dict[Hashable, _Burst] = {}
        self._lock = threading.Lock()

    def send[T](
        self, request: Request, library: Callable[[Request], T], http: HttpClient
    ) -> T | None:
        """What `library` returns, or None where we sent the request ourselves."""
        texts: list[Any] = [message.get("content") for message in request.messages]
        # Libraries put placeholders in empty messages.
        if not all(isinstance(text, str) and text.strip() for text in texts):
            return library(request)
        with self._joined(_shape(request)) as (burst, is_first):

            def keep(built: HttpRequest) -> None:
                if built.url.partition("?")[0].endswith(_KNOWN_PATHS):
                    burst.built, burst.texts = built, texts
                burst.is_built.set()
                exchange.before_sending = lambda _: None
                if burst.built:
                    # The library would go on to parse and log a reply that nobody reads. LiteLLM
                    # logs on a pool of threads, which can hang a forked process at its exit.
                    raise RequestBuilt(built)

            ready = None
            if is_first:
                exchange = current_exchange.get()
                exchange.before_sending = keep
                with suppress(RequestBuilt):
                    return library(request)
                ready = burst.built
            elif burst.is_built.wait(_LONGEST_BUILD) and burst.template:
                ready = burst.template.filled(texts)
            # Only the library's client follows a redirect.
            if ready and not 300 <= http.send(ready).status < 400:
                return None
            return library(request)

    @contextmanager
    def _joined(self, shape: Hashable) -> Iterator[tuple[_Burst, bool]]:
        with self._lock:
            burst = self._bursts.get(shape)
            if burst is None or monotonic() - burst.began > _FRESH_SECONDS:
                burst = self._bursts[shape] = _Burst()
            burst.requests += 1
            is_first = burst.requests == 1
        try:
            yield burst, is_first
        finally:
            if is_first:
                burst.is_built.set()
            with self._lock:
                burst.requests -= 1
                if not burst.requests and self._bursts.get(shape) is burst:
                    del self._bursts[shape]


def template_of(request: HttpRequest, texts: Sequence[str]) -> RequestTemplate | None:
    """None unless the library put each text in the body once, whole and unchanged."""
    body = json.dumps(json.loads(request.body), ensure_ascii=False)
    quoted = list(map(_quoted, texts))
    if len(set(quoted)) < len(quoted) or any(body.count(each) != 1 for each in quoted):
        return None
    pieces: list[str | int] = []
    for number in sorted(range(len(quoted)), key=lambda each: body.index(quoted[each])):
        before, _, body = body.partition(quoted[number])
        pieces += [before, number]
    return RequestTemplate(request, [*pieces, body])


def _shape(request: Request) -> Hashable:
    """All of a request but the text of its messages."""
    roles = [{**message, "content": None} for message in request.messages]
    return request.schema, repr((roles, request.options))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
