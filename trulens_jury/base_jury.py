"""What `Jury` and `VerdictJury` share: a question, a panel and a rule behind a callable."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from inspect import Signature
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from trulens_jury.jurors.judge import Judge
from trulens_jury.jurors.juror import Juror, as_jurors, distinct_names
from trulens_jury.panel.panel import Panel
from trulens_jury.panel.poll import Poll
from trulens_jury.providers.keys import marked_private, without_secrets
from trulens_jury.questions.base import Question
from trulens_jury.questions.parameters import Case
from trulens_jury.rules.base import Polling, Rule, outcome_in
from trulens_jury.rules.reason import seat_name, vote_text
from trulens_jury.votes import NO_SCORE, Decision

if TYPE_CHECKING:
    from trulens.core import Metric

    from trulens_jury.integration.spans import TracedCall
    from trulens_jury.portable import Portable

_MADE_ANEW = ("question", "panel", "rule", "_parameters", "_own_signature", "_described")


class QuorumError(RuntimeError):
    """Too few jurors voted. `decision` holds what each of them did."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        votes = self.decision.votes
        cast = sum(vote.status == "voted" for vote in votes)
        head = f"No quorum: {cast} of {len(votes)} jurors voted."
        if not cast:
            head = f"All {len(votes)} jurors failed to produce a score, so there is no quorum."
        return "\n".join([head, *(f"  {seat_name(vote)}: {vote_text(vote)}" for vote in votes)])


class DecisionPolicy(NamedTuple):
    """How one use of a jury decides. A guardrail has its own polling and rule."""

    panel: Panel
    rule: Rule
    # What a guardrail is recorded as.
    name: str | None = None

    def score(self, decision: Decision) -> float:
        """What the caller is given."""
        if self.rule.guarding:
            return self.rule.guard_score(outcome_in(decision))
        return NO_SCORE if decision.score is None else float(decision.score)


class BaseJury(ABC):
    kind: ClassVar[str]
    __name__: str
    __signature__: Signature
    question: Question
    panel: Panel
    rule: Rule

    def __init__(self, jurors: Iterable[Any], reserves: Iterable[Any], **options: Any) -> None:
        """`options` are the constructor's other arguments, by name."""
        self._jurors = as_jurors(jurors, "jurors")
        self._reserves = as_jurors(reserves, "reserves")
        if not self._jurors:
            raise ValueError("jurors must be a non-empty list. Pass at least one; three is usual.")
        name = options["name"]
        if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
            raise ValueError(f"Cannot use name={name!r}. Pass one line of text, or leave it out.")
        self._options = options
        self._assemble()

    @abstractmethod
    def _judge(self, juror: Juror, name: str) -> Judge:
        """The juror, made ready for this jury's question."""

    @abstractmethod
    def _prepare(self) -> None:
        """Set `question`, `__name__` and `__signature__`, once `panel` stands."""

    @abstractmethod
    def case(self, /, *args: Any, **kwargs: Any) -> Case:
        """The arguments, checked. Calls no juror."""

    @abstractmethod
    def _rule(self, polling: Polling, guarding: bool = False) -> Rule: ...

    @abstractmethod
    def _metadata(self, decision: Decision, case: Case) -> dict[str, Any]:
        """What a metric returns beside the score and the reason."""

    @property
    def options(self) -> dict[str, Any]:
        """The constructor's arguments, but for the jurors and reserves."""
        return dict(self._options)

    def fixed(self, arguments: Mapping[str, Any] | None) -> dict[str, Any]:
        """`arguments` for every call, with what may be a key marked so that nothing saves it."""
        return marked_private(arguments or {}, inputs=getattr(self.question, "parameters", ()))

    def __call__(self, /, *args: Any, **kwargs: Any) -> tuple[float, dict[str, Any]]:
        """The score and its metadata, as a TruLens `Metric` wants them."""
        case, policy = self.case(*args, **kwargs), DecisionPolicy(self.panel, self.rule)
        decision = self._decide(policy, case, or_raise=True)
        metadata = {"reason": decision.reason, **self._metadata(decision, case)}
        if _is_recording():
            from trulens_jury.integration.claim_rows import with_claim_rows

            metadata = with_claim_rows(metadata, decision, case.arguments)
        return policy.score(decision), metadata

    def decide(self, /, *args: Any, **kwargs: Any) -> Decision:
        """The decision with every vote. Without a quorum its status is "failed"."""
        return self._decide(DecisionPolicy(self.panel, self.rule), self.case(*args, **kwargs))

    async def adecide(self, /, *args: Any, **kwargs: Any) -> Decision:
        """`decide`, without blocking the event loop."""
        case, policy = self.case(*args, **kwargs), DecisionPolicy(self.panel, self.rule)
        traced = self._traced(policy, case)
        if traced and (earlier := traced.replayed()):
            return self.question.with_passed(earlier)
        return _concluded(policy, await self.panel.apoll(self.rule, case), traced)

    def as_metric(self, **options: Any) -> "Metric":
        """A `Metric` whose saved definition is this panel's own, and holds no key."""
        from trulens_jury.saved_metric import saved_metric

        jury = self._directed(options.pop("higher_is_better", None))
        options["higher_is_better"] = jury.question.higher_is_better
        return saved_metric(jury, jury, None, options)

    def describe(self) -> dict[str, Any]:
        """The jury as JSON, with no key in it."""
        method = self._options.get("method")
        return {
            "kind": self.kind,
            "name": self.__name__,
            "method": method if isinstance(method, str) else None,
            "question": self.question.to_dict(),
            "jurors": [judge.describe() for judge in self.panel.jurors],
            "reserves": [judge.describe() for judge in self.panel.reserves],
            "rule": self.rule.describe(),
            "polling": self.panel.polling,
            "timeout": self.panel.timeout,
        }

    def portable(self, workers: int) -> "Portable":
        """Something to send to `workers` processes that holds no key. Call it for the jury."""
        from trulens_jury.portable import Portable

        return Portable(self, workers)

    def _directed(self, higher_is_better: bool | None) -> "BaseJury":
        """This jury and its panel, with the direction that one metric was given."""
        if checked_direction(higher_is_better) in (None, self.question.higher_is_better):
            return self
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin.question = replace(self.question, higher_is_better=bool(higher_is_better))
        twin.rule = twin._rule(self.panel.polling)
        if "higher_is_better" in self._options:
            twin._options = self._options | {"higher_is_better": higher_is_better}
        return twin

    def _guard_policy(self, name: str) -> DecisionPolicy:
        polling: Polling = "cheapest" if self.panel.polling == "cheapest" else "fastest"
        return DecisionPolicy(self.panel.polled(polling), self._rule(polling, guarding=True), name)

    def _guard_score(self, policy: DecisionPolicy, case: Case) -> float:
        return policy.score(self._decide(policy, case, or_raise=True))

    def _decide(self, policy: DecisionPolicy, case: Case, *, or_raise: bool = False) -> Decision:
        traced = self._traced(policy, case)
        if traced and (earlier := traced.replayed()):
            return self.question.with_passed(earlier)
        poll = policy.panel.poll(policy.rule, case)
        decision = _concluded(policy, poll, traced)
        if or_raise and decision.status == "failed":
            raise poll.skip() or QuorumError(decision)
        return decision

    def _traced(self, policy: DecisionPolicy, case: Case) -> "TracedCall | None":
        if not _is_recording():
            return None
        from trulens_jury.integration.spans import TracedCall

        use = (policy.panel.polling, policy.rule.guarding, self.question.higher_is_better)
        if use not in self._described:  # It takes milliseconds.
            own = {"polling": policy.panel.polling, "rule": policy.rule.describe()}
            self._described[use] = self.describe() | own
        arguments = without_secrets(case.arguments)
        return TracedCall(
            policy.name or self.__name__,
            self._described[use],
            self.question.wording(case.arguments),
            arguments,
            self.question.judged(arguments),
            self.question.higher_is_better,
        )

    def _assemble(self) -> None:
        everyone = [*self._jurors, *self._reserves]
        names = distinct_names(self._jurors, self._reserves)
        judges = list(map(self._judge, everyone, names, strict=True))
        settings = {name: self._options[name] for name in ("polling", "timeout", "max_workers")}
        self.panel = Panel(judges[: len(self._jurors)], judges[len(self._jurors) :], **settings)
        self._prepare()
        self.rule = self._rule(self.panel.polling)
        self._own_signature = self.__signature__
        self._described: dict[tuple[Any, ...], dict[str, Any]] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A copy gets a panel of its own, made anew from the jurors."""
        state = {k: v for k, v in vars(self).items() if k not in _MADE_ANEW}
        if self.__signature__ is self._own_signature:
            del state["__signature__"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._assemble()
        vars(self).update({k: state[k] for k in ("__name__", "__signature__") if k in state})

    def __repr__(self) -> str:
        names = [judge.name for judge in self.panel.jurors]
        return f"{type(self).__name__}({names}, {self.__name__}, {self.rule.name})"


def _concluded(policy: DecisionPolicy, poll: Poll, traced: "TracedCall | None") -> Decision:
    decision = poll.decision()
    if traced and not poll.skip():
        from trulens_jury.integration.spans import VoteStillOut

        out = [
            VoteStillOut(judge.name, judge.estimate(pending.case), pending.when_done)
            for pending in poll.out.values()
            for judge in [pending.runner.judge]
        ]
        traced.record(decision, policy.score(decision), out)
    return decision


def checked_direction(higher_is_better: object) -> bool | None:
    if not isinstance(higher_is_better, bool | None):
        raise TypeError("higher_is_better must be True (as for relevance) or False (toxicity).")
    return higher_is_better


def _is_recording() -> bool:
    trace = sys.modules.get("opentelemetry.trace")
    return trace is not None and bool(trace.get_current_span().is_recording())
