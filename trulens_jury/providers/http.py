"""The HTTP beneath the vendors' libraries. They build each request, and we send it.

So we see every reply as the server gave it, whichever library would have wrapped or reworded it.
"""

import json
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

from trulens_jury.calls.call import current_call
from trulens_jury.calls.clock import OutOfTimeError
from trulens_jury.votes import NoVoteError

LARGEST_BODY = 32 * 2**20
# These describe the bytes on the wire, which a library no longer gets.
_FRAMING = ("content-length", "content-encoding", "transfer-encoding")


class HttpRequest(NamedTuple):
    method: str
    url: str
    # By names in lower case, with no Content-Length.
    headers: dict[str, str]
    body: bytes

    @classmethod
    def of(cls, method: str, url: object, headers: Any, body: bytes) -> HttpRequest:
        named = {name.lower(): value for name, value in headers.items()}
        named.pop("content-length", None)
        return cls(method, str(url), named, body)


class HttpResponse(NamedTuple):
    status: int
    # By names in lower case.
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        """None for a body that is not JSON."""
        try:
            return json.loads(self.body)
        except ValueError, RecursionError:
            return None


class RequestBuilt(BaseException):
    """Takes a request out of the library that built it, past the library's error handling."""

    def __init__(self, request: HttpRequest) -> None:
        self.request = request


@dataclass
class Exchange:
    """What happened over HTTP in one attempt."""

    before_sending: Callable[[HttpRequest], None] = lambda _: None
    response: HttpResponse | None = None
    error: Exception | None = None


current_exchange: ContextVar[Exchange] = ContextVar("current_exchange")


class HttpClient(ABC):
    @abstractmethod
    def transmit(self, request: HttpRequest) -> HttpResponse:
        """Send the request, and read all of the response."""

    def send(self, request: HttpRequest) -> HttpResponse:
        exchange = current_exchange.get()
        exchange.response = exchange.error = None
        exchange.before_sending(request)
        try:
            exchange.response = self.transmit(request)
        except Exception as error:
            exchange.error = error
            raise
        return exchange.response

    def as_client_of(self, httpx: ModuleType) -> Any:
        """A client to hand to a vendor's library. Some take `httpx`'s, and some `httpx2`'s."""

        def handle(request: Any) -> Any:
            plain = HttpRequest.of(request.method, request.url, request.headers, request.read())
            status, headers, body = self.send(plain)
            return httpx.Response(status, headers=headers, content=body)

        return httpx.Client(
            # Despite its name, this is httpx's transport for "call my function".
            transport=httpx.MockTransport(handle),
            headers={"accept-encoding": "gzip"},
            follow_redirects=True,
        )


class UsersClient(HttpClient):
    """An httpx client that the user set up, for its proxy, certificates or hooks."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def transmit(self, request: HttpRequest) -> HttpResponse:
        method, url, headers, body = request
        timeout = max(current_call.get().clock.left(), 0.001)
        with self._client.stream(
            method, url, headers=headers, content=body, timeout=timeout
        ) as response:
            return read_body(response)


def httpx_of(client_class: type) -> ModuleType:
    """Which of `httpx` and `httpx2` this class of client comes from."""
    packages = (cls.__module__.partition(".")[0] for cls in client_class.__mro__)
    return sys.modules[next(name for name in packages if name.startswith("httpx"))]


def read_body(response: Any) -> HttpResponse:
    """An httpx response that is still streaming in, up to the deadline and a limit on its size."""
    clock, body = current_call.get().clock, bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > LARGEST_BODY:
            raise NoVoteError(f"the reply is over {LARGEST_BODY // 2**20} MB")
        if clock.left() <= 0:
            raise OutOfTimeError
    headers = {name: value for name, value in response.headers.items() if name not in _FRAMING}
    return HttpResponse(response.status_code, headers, bytes(body))
