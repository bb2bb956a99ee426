"""One way to ask any model: a request in, and a reply or a typed failure out."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from trulens_jury.calls.call import Call, current_call
from trulens_jury.calls.clock import OutOfTimeError
from trulens_jury.calls.failures import RequestError
from trulens_jury.calls.request import Messages, Reply, Request, Usage
from trulens_jury.providers.errors import VendorError, failure_of, is_refusal, refusal_in
from trulens_jury.providers.http import (
    Exchange,
    HttpClient,
    HttpRequest,
    HttpResponse,
    RequestBuilt,
    current_exchange,
)
from trulens_jury.providers.library_logs import hidden_in_logs
from trulens_jury.providers.prices import price_of
from trulens_jury.providers.reply_formats import read_reply
from trulens_jury.providers.request_template import Templates
from trulens_jury.votes import InputCause, NoVoteError

_STOPPED: dict[InputCause, str] = {
    "cut_off": "the reply was cut off at its token limit",
    "too_long": "the input is too long: the reply ran out of the model's context window",
    "filtered": "the vendor's safety filter blocked the input or the reply",
    "refused": "the model refused",
}


class Transport(ABC):
    # Where the library's requests leave. None for a library that cannot be given a client.
    http: HttpClient | None = None
    # Whose protocol it speaks, as LiteLLM names it, where that tells of a batch service.
    vendor: str | None = None
    # The user's own client of that vendor's SDK.
    users_client: Any = None

    def __init__(self, model: str) -> None:
        # As LiteLLM's price list names it.
        self.model = model
        # What to hide in a server's error.
        self.secrets: Callable[[], Iterable[str]] = tuple
        self._rejected: frozenset[str] = frozenset()
        self._has_answered = False
        self._templates = Templates()

    @abstractmethod
    def send(self, request: Request) -> Reply | None:
        """Make one request through the library. Its reply serves where we cannot read our own."""

    def with_settings(self, request: Request) -> Request:
        """The request with what this juror adds to each."""
        return request

    def can_use_templates(self, request: Request) -> bool:
        """Whether nothing is lost if the library never sees this request."""
        return False

    def complete(self, request: Request) -> str:
        """The model's text, or a `NoVoteError` that says why there is none."""
        reply = current_call.get().complete(self, request)
        if reply.stop:
            said = f": {reply.text}" if reply.stop == "refused" and reply.text else ""
            raise NoVoteError(_STOPPED[reply.stop] + said, reply.stop)
        if not reply.text.strip():
            raise NoVoteError("the reply is empty")
        return reply.text

    def fetch(self, request: Request, call: Call) -> Reply:
        """Ask the server."""
        return self.adapting(request, lambda sent: call.send(partial(self._attempt, sent)))

    def adapting(self, request: Request, ask: Callable[[Request], Reply]) -> Reply:
        """What the server rejects is left out, and from then on if that helps."""
        request, rejected = self.with_settings(_encodable(request)), self._rejected
        while True:
            sent = _without(request, rejected)
            try:
                reply = ask(sent)
            except VendorError as failure:
                parts = {*sent.options, *(["schema"] if sent.schema else [])}
                if not failure.rejects & parts:
                    # Its settings have worked before, so only the input can be at fault.
                    if self._has_answered and failure.is_unexplained_rejection:
                        failure.cause = "refused"
                    raise
                rejected |= failure.rejects & parts
            else:
                self._rejected |= rejected
                self._has_answered = True
                return self._priced(reply)

    def price(self, usage: Usage, answered_by: str | None = None) -> float | None:
        return price_of(usage, self.model, answered_by)

    def http_request(self, request: Request) -> HttpRequest:
        """What would be sent for a request that has its settings, for a batch. Nothing is."""

        def take(built: HttpRequest) -> None:
            raise RequestBuilt(built)

        token = current_exchange.set(Exchange(take))
        try:
            with hidden_in_logs(self.secrets):
                self.send(request)
        except RequestBuilt as built:
            return built.request
        finally:
            current_exchange.reset(token)
        raise NoVoteError(f"the requests of {self.model} cannot be built apart", "error")

    def read(self, status: int, body: Any) -> Reply:
        """The reply in a JSON body from a batch service, at the list price; or its failure."""
        return self._priced(self.reply_in(HttpResponse(status, {}, json.dumps(body).encode())))

    def _attempt(self, request: Request) -> Reply:
        exchange, reply = Exchange(), None
        token = current_exchange.set(exchange)
        try:
            with hidden_in_logs(self.secrets):
                reply = self._send_or_copy(request)
        except Exception as error:
            # The library has wrapped what happened in an error of its own.
            cause = exchange.error or error
            if isinstance(cause, OutOfTimeError | VendorError):
                raise cause from None
            if exchange.response is None:
                raise failure_of(cause, self.secrets()) from None
        finally:
            current_exchange.reset(token)
        if exchange.response is None and reply is not None:
            return reply
        assert exchange.response is not None
        return self.reply_in(exchange.response, reply)

    def _send_or_copy(self, request: Request) -> Reply | None:
        if self.http and self.can_use_templates(request):
            return self._templates.send(request, self.send, self.http)
        return self.send(request)

    def reply_in(self, response: HttpResponse, librarys: Reply | None = None) -> Reply:
        """`librarys` is what the library made of the response, if it could."""
        body = response.json()
        if is_refusal(response.status, body):
            raise refusal_in(response, self.secrets())
        if reply := read_reply(body) or librarys:
            return reply
        form = "JSON" if body is None else "a chat model's"
        raise RequestError(f"the server's reply is not {form}. Check its address.")

    def _priced(self, reply: Reply) -> Reply:
        if reply.usage is None:
            return reply
        return reply._replace(dollars=self.price(reply.usage, reply.model))


def split_system(messages: Messages) -> tuple[str, list[dict[str, Any]]]:
    """The system prompt and the turns, for vendors that keep them apart and need a turn."""
    system = "\n\n".join(each["content"] for each in messages if each["role"] == "system")
    turns = [dict(each) for each in messages if each["role"] != "system"]
    return (system, turns) if turns else ("", [{"role": "user", "content": system}])


def _without(request: Request, parts: frozenset[str]) -> Request:
    options = {name: value for name, value in request.options.items() if name not in parts}
    return Request(request.messages, None if "schema" in parts else request.schema, options)


def _encodable(request: Request) -> Request:
    """Half a surrogate pair, as in a text that was cut in an emoji, cannot be sent."""
    messages = [
        {k: v.encode(errors="replace").decode() if isinstance(v, str) else v for k, v in m.items()}
        for m in request.messages
    ]
    return request._replace(messages=messages)
