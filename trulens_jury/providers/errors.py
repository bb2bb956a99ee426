"""What an error means: the vote's cause, whether to try again, and what to tell the user."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from trulens_jury.calls.failures import RequestError
from trulens_jury.providers.http import HttpResponse
from trulens_jury.providers.keys import hide_any_key
from trulens_jury.providers.waits import wait_asked_for
from trulens_jury.votes import Cause, NoVoteError

_LONGEST_MESSAGE = 500
_LONGEST_READ = 20 * _LONGEST_MESSAGE
# By name, since each client library has its own classes.
_CONNECTION_ERRORS = {
    *("ConnectionError", "TimeoutError", "TransportError", "HTTPClientError"),
    *("NetworkError", "TimeoutException", "RemoteProtocolError", "ProxyError"),
}
# The status that an error in the body of a 200 would have had, where its code is a word.
_STATUS_OF_CODE = {"rate_limit_exceeded": 429, "rate_limit_error": 429}


class KnownError(NamedTuple):
    """A row of vendor_errors.toml."""

    status: list[int]
    source: str
    says: str = ""
    cause: Cause = "error"
    remedy: str = ""
    rejects: str | None = None


class VendorError(RequestError):
    """`rejects` names the parts of the request that the server may have objected to."""

    rejects: frozenset[str] = frozenset()

    @property
    def is_unexplained_rejection(self) -> bool:
        return self.cause == "error" and self.status in (400, 422, 451)


@cache
def known_errors() -> list[KnownError]:
    table = files(__package__).joinpath("vendor_errors.toml").read_text("utf-8")
    return [KnownError(**row) for row in tomllib.loads(table)["error"]]


def failure_of(error: BaseException, secrets: Iterable[str] = ()) -> RequestError:
    """Any exception of a juror's as a typed failure. Its message is one line, with no key in it."""
    if isinstance(error, NoVoteError):
        # A vendor's error is short already, but for its remedy.
        message = _one_line(str(error), secrets, _LONGEST_MESSAGE + 100)
        status, wait = getattr(error, "status", None), getattr(error, "wait", None)
        return RequestError(message, error.cause, status=status, wait=wait)
    broken = next(filter(_is_connection_error, _causes(error)), None)
    response = _response_in(error)
    # LiteLLM makes up a status for a broken connection, too.
    if response and not (broken and _is_litellms(error)):
        return refusal_in(response, secrets)
    error = broken or error
    said = f"{type(error).__name__}: {error}".removesuffix(": ")
    known, *_ = _fitting(0, said)
    if broken and known.cause == "error":
        return RequestError(_one_line(said, secrets), "server_error")
    return RequestError(f"{_one_line(said, secrets)} {known.remedy}".strip(), known.cause)


def is_refusal(status: int, body: Any) -> bool:
    """A gateway that has sent its 200 already puts the model's error in the body."""
    return status >= 300 or _error_in(body) is not None


def refusal_in(response: HttpResponse, secrets: Iterable[str]) -> VendorError:
    status, headers, _ = response
    body, text = response.json(), response.body[:_LONGEST_READ].decode(errors="replace")
    error = _error_in(body)
    if status < 300:
        status, text = _status_of(error), json.dumps(error)[:_LONGEST_READ]
    # Bedrock names the error in a header.
    known, *others = _fitting(status, f"{headers.get('x-amzn-errortype', '')} {text}")
    wait = wait_asked_for(headers, text)
    remedy = known.remedy or (f"It asks for a wait of {wait:g} s." if wait else "")
    said = _one_line(_message_in(error or body) or text, secrets).removesuffix(".")
    message = f"HTTP {status}: {said}. {remedy}".strip()
    failure = VendorError(message, known.cause, status=status, wait=wait)
    if known.rejects:
        failure.rejects = frozenset(row.rejects for row in (known, *others) if row.rejects)
    return failure


def _fitting(status: int, text: str) -> Iterator[KnownError]:
    for row in known_errors():
        if status in row.status and re.search(row.says, text[:_LONGEST_READ], re.IGNORECASE):
            yield row
    yield KnownError([status], "RFC 9110", cause="server_error" if status >= 500 else "error")


def _error_in(body: Any) -> Any:
    match body:
        case {"error": error} | [{"error": error}] if error:
            return error
        case {"choices": [{"error": error}, *_]} if error:
            return error
        case {"choices": [{"finish_reason": "error"}, *_]}:
            return "the model failed in the middle of its reply"
    return None


def _status_of(error: Any) -> int:
    code = str(error.get("code") or error.get("type")) if isinstance(error, dict) else ""
    return int(code) if re.fullmatch(r"[45]\d\d", code) else _STATUS_OF_CODE.get(code, 500)


def _message_in(error: Any) -> str | None:
    match error:
        case str(message) | {"message": str(message)} | {"detail": str(message)}:
            return message
    return None


def _response_in(error: BaseException) -> HttpResponse | None:
    """The server's refusal, from the innermost exception that has one: the outer ones reword it."""
    for each in reversed(list(_causes(error))):
        response = getattr(each, "response", None)
        if isinstance(response, dict) and "ResponseMetadata" in response:  # botocore
            metadata = response["ResponseMetadata"]
            status, headers = metadata.get("HTTPStatusCode"), metadata.get("HTTPHeaders", {})
        else:
            statuses = (getattr(each, name, None) for name in ("status_code", "code"))
            status = getattr(response, "status_code", None) or next(filter(None, statuses), None)
            headers = getattr(response, "headers", None) or {}
        if not isinstance(status, int) or not 400 <= status < 600:
            continue
        # LiteLLM makes up a 500 for errors of its own, such as a reply that it cannot parse.
        if status < 500 or not _is_litellms(each):
            named = {name.lower(): value for name, value in headers.items()}
            return HttpResponse(status, named, _body_of(response) or str(each).encode())
    return None


def _body_of(response: Any) -> bytes | None:
    try:
        return bytes(response.content)
    except Exception:  # It has none, or it was streamed and never read.
        return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _is_connection_error(error: BaseException) -> bool:
    return any(cls.__name__ in _CONNECTION_ERRORS for cls in type(error).__mro__)


def _is_litellms(error: BaseException) -> bool:
    return type(error).__module__.startswith("litellm")


def _one_line(text: str, secrets: Iterable[str], longest: int = _LONGEST_MESSAGE) -> str:
    # Keys are hidden before the cut, which could leave half of one.
    line = " ".join(hide_any_key(text[:_LONGEST_READ], secrets).split())
    return line if len(line) <= longest else line[:longest] + "…"
