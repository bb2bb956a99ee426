"""Takes a model's thinking off its reply, knowing that the judged text may hold the same tags."""

import json
import re

from trulens_jury.replies.judged import JudgedText
from trulens_jury.replies.text import unwrapped
from trulens_jury.votes import NoVoteError

_NAME = r"(?:seed:)?(?:think|thinking|thought)"
# A tag in the middle of a sentence is only mentioned.
_OPENS = rf"(?<![a-z] )[<◁]{_NAME}[>▷]|\[THINK\]|<\|channel\|>analysis"
_CLOSES = rf"[<◁]/{_NAME}[>▷]|\[/THINK\]|<\|channel\|>final<\|message\|>|assistantfinal"
_END, _TAG, _BLOCK = (
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (_CLOSES, f"{_OPENS}|{_CLOSES}", rf"(?:{_OPENS}).*?(?:{_CLOSES}|\Z)")
)


def without_thinking(reply: str, judged: JudgedText) -> str:
    if not _TAG.search(reply) or _is_json(unwrapped(reply)):
        return reply
    if not _TAG.search(re.sub(r"\s", "", judged.text)):
        is_unfinished = _TAG.search(_END.split(reply)[-1])
        # Some servers leave out the tag that opens it.
        return "" if is_unfinished else _END.split(_BLOCK.sub("", reply))[-1]
    # A tag could be a quotation, so only a block that opens the reply is surely thinking.
    block = _BLOCK.match(reply := reply.lstrip())
    answer = reply[block.end() :] if block else reply
    if answer.strip() and judged.holds(f"think{answer}"):
        raise NoVoteError("the end of its thinking cannot be told from the judged text")
    return answer


def last_closing_tag(text: str) -> int:
    """Where it starts, or 0. What stands before it may be thinking."""
    return max((tag.start() for tag in _END.finditer(text)), default=0)


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text, strict=False), dict)
    except ValueError, RecursionError:
        return False
