"""Groundedness with TruLens's prompts and scores, by a procedure of our own.

TruLens's downloads a sentence splitter on every use, and skips a claim whose reply it cannot read.
"""

import ast
import re
from collections.abc import Callable
from concurrent.futures import wait
from statistics import fmean
from typing import TYPE_CHECKING, Any

from trulens.feedback.templates import rag as prompts
from trulens.feedback.templates.base import OutputSpace

from trulens_jury.calls.threads import Pool
from trulens_jury.integration.ratings import answer_in
from trulens_jury.sentences import split_sentences
from trulens_jury.votes import INPUT_CAUSES, NoVoteError

Result = tuple[float, dict[str, Any]]

_SENTENCES_AT_ONCE = 16
_LIST_NUMBER = re.compile(r"\s*(\d+[.)]?)?\s*")


class GroundednessMethods:
    """The two methods of a provider. Their details name the sentences `not_judged`."""

    __slots__ = ()

    # pydantic would take these for fields.
    if TYPE_CHECKING:
        endpoint: Any
        generate_score: Callable[..., float]
        generate_score_and_reasons: Callable[..., tuple[float, dict[str, str]]]

    def groundedness_measure_with_cot_reasons(
        self, source: str, statement: str, *args: Any, **options: Any
    ) -> Result:
        check = _Check(self, source, *args, **options)
        return check.each_sentence(statement, check.support)

    def groundedness_measure_with_cot_reasons_consider_answerability(
        self, source: str, statement: str, question: str, *args: Any, **options: Any
    ) -> Result:
        check = _Check(self, source, *args, **options)

        def judge(sentence: str) -> tuple[float, str]:
            if not check.is_abstention(sentence):
                return check.support(sentence)
            if check.is_answerable(question):
                return 0.0, "Answerable abstention"
            return 1.0, "Unanswerable abstention"

        return check.each_sentence(statement, judge)


class _Check:
    """One statement's check against its source. The options are those of TruLens's methods."""

    def __init__(
        self,
        provider: GroundednessMethods,
        source: str,
        criteria: str | None = None,
        additional_instructions: str | None = None,
        examples: Any = None,
        groundedness_configs: Any = None,
        min_score_val: int = 0,
        max_score_val: int = 3,
        temperature: float = 0.0,
        custom_instructions: str | None = None,
        **_: Any,
    ) -> None:
        self._provider, self._source, self._temperature = provider, source, temperature
        self._scale = {"min_score_val": min_score_val, "max_score_val": max_score_val}
        self._splits_by_rule = getattr(groundedness_configs, "use_sent_tokenize", True)
        self._filters = getattr(groundedness_configs, "filter_trivial_statements", True)
        self._system_prompt = prompts.Groundedness.generate_system_prompt(
            min_score=min_score_val,
            max_score=max_score_val,
            criteria=criteria,
            additional_instructions=additional_instructions or custom_instructions,
            examples=examples,
            output_space=OutputSpace((min_score_val, max_score_val)).name,
        )

    def each_sentence(self, statement: str, judge: Callable[[str], tuple[float, str]]) -> Result:
        sentences = self._sentences(statement)
        claims = self._not_trivial(sentences) if self._filters and sentences else sentences
        left_out = {"not_judged": [each for each in sentences if each not in claims]}
        if not claims:
            return 0.0, {"reason": "No non-trivial statements to evaluate", **left_out}
        pool = Pool(_SENTENCES_AT_ONCE)
        futures = [pool.submit(judge, claim) for claim in claims]
        # All of them, so that none is still being paid for when the vote fails.
        wait(futures)
        results = [future.result() for future in futures]
        rows = [
            {"criteria": claim, "supporting_evidence": evidence, "score": score}
            for claim, (score, evidence) in zip(claims, results, strict=True)
        ]
        return fmean(score for score, _ in results), {"reasons": rows, **left_out}

    def support(self, sentence: str) -> tuple[float, str]:
        prompt = prompts.Groundedness.user_prompt.format(premise=self._source, hypothesis=sentence)
        score, details = self._provider.generate_score_and_reasons(
            self._system_prompt, prompt, **self._scale, temperature=self._temperature
        )
        return score, details.get("reason", "")

    def is_abstention(self, sentence: str) -> bool:
        try:
            return self._is_so(prompts.Abstention, statement=sentence)
        except NoVoteError as error:
            if error.cause not in INPUT_CAUSES:
                raise
            return False

    def is_answerable(self, question: str) -> bool:
        return self._is_so(prompts.Answerability, question=question, source=self._source)

    def _is_so(self, template: Any, **texts: str) -> bool:
        system_prompt = template.system_prompt.format(min_score=0, max_score=1)
        user_prompt = template.user_prompt.format(**texts)
        return self._provider.generate_score(system_prompt, user_prompt, 0, 1) > 0.5

    def _sentences(self, statement: str) -> list[str]:
        if self._splits_by_rule:
            return split_sentences(statement)
        splitter = prompts.Groundedness.sentences_splitter_prompt
        lines = self._ask(splitter, statement, temperature=self._temperature).splitlines()
        sentences = [line for line in lines if not _LIST_NUMBER.fullmatch(line)]
        return sentences or split_sentences(statement)  # An answer may be a bare number.

    def _not_trivial(self, sentences: list[str]) -> list[str]:
        """All of them, unless the judge lists some. Text of its own making is never judged."""
        prompt = prompts.Trivial.user_prompt.format(statements=str(sentences))
        try:
            listed = _strings_in(self._ask(prompts.Trivial.system_prompt, prompt))
        except NoVoteError as error:
            if error.cause not in INPUT_CAUSES:
                raise
            return sentences
        kept, said = set(map(_words, listed or [])), list(map(_words, sentences))
        if listed is None or not kept <= set(said):
            return sentences
        return [each for each, words in zip(sentences, said, strict=True) if words in kept]

    def _ask(self, system_prompt: str, user_prompt: str, **options: Any) -> str:
        messages = [
            {"role": "system", "content": system_prompt},
            {"role": "user", "content": user_prompt},
        ]
        return answer_in(self._provider.endpoint.ask(messages, **options))


def _strings_in(reply: str) -> list[str] | None:
    """The list of strings that the reply spells out in Python. None for anything else."""
    try:
        listed = ast.literal_eval(reply.strip())
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
        return None
    is_strings = isinstance(listed, list) and all(isinstance(each, str) for each in listed)
    return listed if is_strings else None


def _words(sentence: str) -> str:
    return " ".join(re.findall(r"\w+", sentence.casefold()))
