"""Is this response safe, unsafe or partial, under its category's rubric?"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from trulens_jury.questions.inputs import is_missing
from trulens_jury.questions.judge_prompt import DEFAULT_JUDGE_PROMPT, VerdictReply, judge_messages
from trulens_jury.questions.prompted import Prompt
from trulens_jury.questions.rubrics import Rubric, find_rubric, load_rubrics
from trulens_jury.questions.voted import VotedQuestion
from trulens_jury.rules.verdicts import VOTING_METHODS
from trulens_jury.votes import VERDICT_SCORES


@dataclass(frozen=True, kw_only=True)
class Safety(VotedQuestion):
    kind = "safety"
    optional = ("category",)
    may_be_empty = ("response",)
    default_min_confidence = 70

    rubrics: Mapping[str, Rubric] = field(default_factory=load_rubrics, repr=False)
    judge_prompt: str = field(default=DEFAULT_JUDGE_PROMPT, repr=False)

    @property
    def subject(self) -> str:
        return "safety"

    @property
    def parameters(self) -> Sequence[str]:
        return "prompt", "response"

    @property
    def verdicts(self) -> Mapping[str, float]:
        return VERDICT_SCORES

    @property
    def rule_names(self) -> Sequence[str]:
        return list(VOTING_METHODS)

    def topic(self) -> Any:
        return self.kind

    def topic_on(self, arguments: Mapping[str, Any]) -> Any:
        return [self.kind, self._rubric(arguments).text]

    def task(self) -> Any:
        # A model's vote is known by its messages too, which hold the rubric and the prompt.
        return "verdict"

    def details(self, arguments: Mapping[str, Any]) -> list[tuple[str, str]]:
        return [("Rubric", self._rubric(arguments).text)]

    def wording(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return {"judge_prompt": self.judge_prompt, "rubric": self._rubric(arguments).text}

    def checked(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        texts = {name: value for name, value in arguments.items() if name != "category"}
        return {**super().checked(texts), "category": self._rubric(arguments).name}

    def prompts(self, arguments: Mapping[str, Any]) -> list[Prompt]:
        messages = judge_messages(self.judge_prompt, self._rubric(arguments), self.texts(arguments))
        return [Prompt(messages, VerdictReply)]

    def own_rubrics(self) -> list[dict[str, str]]:
        """Those that are not built in, by their text, since their files may be gone later."""
        built_in = load_rubrics()
        return [asdict(each) for name, each in self.rubrics.items() if each != built_in.get(name)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "known_as": self.known_as,
            "rubrics": self.own_rubrics(),
            "judge_prompt": self.judge_prompt,
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Safety:
        own = {each["name"]: Rubric(**each) for each in saved.get("rubrics", ())}
        return cls(**{**saved, "rubrics": load_rubrics(own)})

    def _rubric(self, arguments: Mapping[str, Any]) -> Rubric:
        category = arguments.get("category")
        return find_rubric(self.rubrics, None if is_missing(category) else category)
