"""Finds the requests that a vote would send, by playing it through with made-up replies."""

import json
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from functools import lru_cache
from math import inf
from typing import Any, NamedTuple

from pydantic import BaseModel

from trulens_jury.calls.call import Call, Fetcher, current_call
from trulens_jury.calls.clock import Clock
from trulens_jury.calls.request import Reply, Request, schema_of, tokens_in
from trulens_jury.jurors.judge import Judge, typical_usage
from trulens_jury.questions.parameters import Case

_TOKENS_AROUND_A_MESSAGE = 4
# Parts of a JSON schema that a model is not shown.
_UNSHOWN = {"title", "required", "additionalProperties"}


class Guess(NamedTuple):
    """The size of some requests, in tokens, before anything is learned from real replies."""

    requests: int
    prompt: int
    # Without any that a model thinks in before it replies.
    reply: int


class DryCall(Call):
    """A call that can send nothing."""

    def __init__(self) -> None:
        super().__init__(Clock(inf), 60.0, None)

    def send[T](self, request: Callable[[], T]) -> T:
        raise RuntimeError("A dry call sends nothing.")

    def run[T](self, function: Callable[..., T], *args: Any) -> T:
        # In an empty context, so that it belongs to no other call and to no recording.
        context = Context()
        context.run(current_call.set, self)
        return context.run(function, *args)


def guess_of_vote(judge: Judge, case: Case) -> Guess:
    if not judge.can_be_replayed:
        usage = typical_usage(case)
        return Guess(1, usage.prompt, usage.completion)
    from trulens_jury.integration.made_up_replies import made_up_reply

    guesses = [Guess(0, 0, 0)]

    def answer(_: Fetcher, request: Request) -> Reply:
        made_up = made_up_reply(request)
        guesses.append(guess_of_request(request, made_up.tokens))
        return Reply(made_up.text)

    call = DryCall()
    call.substitute = answer
    # The last replies need not make a vote: by then every request has been seen.
    with suppress(Exception):
        call.run(judge.answer, case)
    return Guess(*map(sum, zip(*guesses, strict=True)))


def guess_of_request(request: Request, reply_tokens: int) -> Guess:
    prompt = sum(
        _TOKENS_AROUND_A_MESSAGE + tokens_in(str(message["content"]))
        for message in request.messages
    )
    if request.schema is not None:
        prompt += _schema_tokens(request.schema)
    return Guess(1, prompt, reply_tokens)


@lru_cache(maxsize=256)
def _schema_tokens(schema: type[BaseModel]) -> int:
    def shown(part: Any) -> Any:
        if not isinstance(part, dict):
            return part
        return {name: shown(value) for name, value in part.items() if name not in _UNSHOWN}

    fields = {name: schema_of(schema).get(name, {}) for name in ("properties", "$defs")}
    return tokens_in(json.dumps(shown(fields), separators=(",", ":")))
