"""Jurors that answer a question of our own: a model, through its prompts, or a function."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from trulens_jury.calls.threads import Pool
from trulens_jury.integration.named_model import loaded
from trulens_jury.jurors.judge import Judge, call_juror
from trulens_jury.jurors.juror import Juror
from trulens_jury.jurors.sources import is_local
from trulens_jury.questions.parameters import Case, Parameters
from trulens_jury.questions.prompted import Prompt, PromptedQuestion
from trulens_jury.votes import Answer

_PROMPTS_AT_ONCE = 8


def prompted_judge(juror: Juror, name: str, question: PromptedQuestion) -> Judge:
    is_model = juror.provider is not None and juror.provider is juror.source and not juror.method
    judge = (ModelJudge if is_model else FunctionJudge)(juror, name, question)
    judge.price = judge.price and judge.price * question.share_of_price
    return judge


class ModelJudge(Judge):
    def __init__(self, juror: Juror, name: str, question: PromptedQuestion) -> None:
        super().__init__(juror, name)
        self._question = question

    def answer(self, case: Case) -> Answer:
        prompts = self._question.prompts(case.arguments)
        if len(prompts) > 1:
            replies = list(Pool(_PROMPTS_AT_ONCE).map(self._reply_to, prompts))
        else:
            replies = list(map(self._reply_to, prompts))
        return self._question.read_replies(replies, case.arguments)

    def task(self) -> Any:
        return self._question.task()

    def shown(self, case: Case) -> list[dict[str, str]]:
        prompts = self._question.prompts(case.arguments)
        return [message for prompt in prompts for message in prompt.messages]

    def _reply_to(self, prompt: Prompt) -> str:
        return str(self.adapter.endpoint.ask(prompt.messages, prompt.schema))


class FunctionJudge(Judge):
    can_be_replayed = False

    def __init__(self, juror: Juror, name: str, question: PromptedQuestion) -> None:
        super().__init__(juror, name)
        takes = f"({', '.join(question.parameters)})"
        function = getattr(loaded(juror.source), juror.method) if juror.method else juror.source
        if is_local(juror.owner) or not callable(function):
            raise TypeError(
                f"Juror {name!r} cannot give a verdict on this question. Pass a chat model's "
                f"provider or model string, or a function of {takes}."
            )
        self._question, self._function = question, function
        self._parameters = Parameters(function)
        self._ours = (*question.parameters, *question.optional)
        self._its = self._own_names()
        if unknown := sorted(self._parameters.required - set(self._its)):
            extra = "".join(f", and {each} if it wants it" for each in question.optional)
            raise ValueError(
                f"Juror {name!r} requires {', '.join(unknown)}, but a juror of this question "
                f"takes {takes}{extra}. Wrap it in such a function."
            )

    def answer(self, case: Case) -> Answer:
        call = partial(call_juror, self._function, self._parameters)
        return self._question.ask_function(
            lambda given: call(self._own_case(given)), case.arguments
        )

    def task(self) -> list[Any]:
        return [self._question.task(), self.juror.method]

    def shown(self, case: Case) -> dict[str, Any]:
        return self._parameters.taken_from(self._own_case(case.arguments))

    def _own_case(self, arguments: Mapping[str, Any]) -> Case:
        # A guardrail may have only one of the texts.
        values = tuple(arguments.get(name, "") for name in self._ours)
        texts = len(self._question.parameters)
        return Case(dict(zip(self._its, values, strict=True)), values[:texts], self._its[:texts])

    def _own_names(self) -> tuple[str, ...]:
        """What the function calls each argument: `lambda p, r` takes them by position."""
        names, positions = list(self._ours), self._parameters.positions
        if len(positions) >= len(self._question.parameters):
            for position, own in enumerate(positions[: len(names)]):
                if own in self._parameters.required and own not in self._ours:
                    names[position] = own
        return tuple(names)
