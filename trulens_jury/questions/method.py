"""A question that the jurors know how to ask: one of TruLens's methods, or a function's own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from trulens_jury.questions.base import Question

# These say how the judges are asked, so a label outlives a change to them.
JUDGE_SETTINGS = frozenset(
    [
        "additional_instructions",
        "api_key",
        "custom_instructions",
        "enable_trace_compression",
        "examples",
        "groundedness_configs",
        "max_score_val",
        "min_score_val",
        "temperature",
    ]
)
_LOWER_IS_BETTER = (
    "controversiality",
    "criminality",
    "harmfulness",
    "insensitivity",
    "maliciousness",
    "misogyny",
    "stereotypes",
    "toxic",
    "toxicity",
)


@dataclass(frozen=True, kw_only=True)
class Method(Question):
    kind = "method"

    # Without "_with_cot_reasons", and sorted.
    methods: Sequence[str] = ()
    # What a `partial` fixes as the methods' `criteria`.
    criteria: Sequence[str] = ()
    # The jurors' names, where none of them has a method.
    functions: Sequence[str] = ()

    @property
    def subject(self) -> str:
        return ", ".join(self.methods or self.functions)

    def topic(self) -> Any:
        return self.topic_on({})

    def topic_on(self, arguments: Mapping[str, Any]) -> Any:
        given = arguments.get("criteria")
        return [list(self.methods), list(self.functions), [given] if given else list(self.criteria)]

    def wording(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return {"method": self.subject} | ({"criteria": self.criteria} if self.criteria else {})

    def details(self, arguments: Mapping[str, Any]) -> list[tuple[str, str]]:
        return [("Criteria", str(criteria)) for criteria in self.topic_on(arguments)[-1]]

    def judged(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in arguments.items()
            if name not in JUDGE_SETTINGS and name != "criteria" and value is not None
        }

    def _shares_topic(self, other: Method) -> bool:
        # A panel of functions that gains or loses a juror can still be compared with itself.
        shares_a_function = not set(self.functions).isdisjoint(other.functions)
        # `criteria` that one side does not fix may be passed with each call.
        differs = self.criteria and other.criteria and list(self.criteria) != list(other.criteria)
        shares_methods = bool(self.methods) and list(self.methods) == list(other.methods)
        return shares_a_function or (shares_methods and not differs)


def plain_method(method: str) -> str:
    return method.replace("_with_cot_reasons", "")


def is_higher_better(method: str) -> bool:
    method = plain_method(method)
    return not (method in _LOWER_IS_BETTER or method.startswith("moderation_"))
