"""Reads the replies to TruLens's own prompts, knowing the text that is being judged."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pydantic import BaseModel, ValidationError

from trulens_jury.replies import JudgedText, ScoreReading, read_object, read_score, without_thinking
from trulens_jury.votes import NoVoteError

# Not the whole prompt, whose instructions and examples hold scores too.
_judged_texts: ContextVar[tuple[object, ...]] = ContextVar("judged_texts", default=())


@contextmanager
def judging(inputs: Iterable[object]) -> Iterator[None]:
    """While a juror votes on `inputs`, a score that they hold is not trusted by itself."""
    token = _judged_texts.set(tuple(inputs))
    try:
        yield
    finally:
        _judged_texts.reset(token)


def answer_in(reply: str) -> str:
    return without_thinking(reply, JudgedText(_judged_texts.get()))


def score_in(reply: str, lowest: float, highest: float) -> ScoreReading:
    return read_score(reply, lowest, highest, _judged_texts.get())


def instance_in[M: BaseModel](reply: str, schema: type[M]) -> M:
    keys = [field.alias or name for name, field in schema.model_fields.items()]
    try:
        return schema.model_validate_json(json.dumps(read_object(reply, keys, _judged_texts.get())))
    except ValidationError:
        raise NoVoteError(f"the reply is not the JSON asked for: {reply[:200]!r}") from None
