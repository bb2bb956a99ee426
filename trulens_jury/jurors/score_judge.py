"""A juror that is asked for a score from 0 to 1."""

import inspect
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import partial
from numbers import Real
from typing import Any

from trulens_jury.integration import private
from trulens_jury.integration.named_model import NamedModel, loaded
from trulens_jury.integration.ratings import judging
from trulens_jury.jurors.judge import Judge, call_juror
from trulens_jury.jurors.juror import Juror
from trulens_jury.jurors.sources import is_local
from trulens_jury.questions.function_results import read_result
from trulens_jury.questions.method import Method, is_higher_better, plain_method
from trulens_jury.questions.parameters import Case, Parameters
from trulens_jury.votes import Answer


class ScoreJudge(Judge):
    def __init__(self, juror: Juror, name: str, method: str | None) -> None:
        super().__init__(juror, name)
        function = _function_of(juror, juror.method or method)
        inner = function.func if isinstance(function, partial) else function
        self._is_named_method = function is not juror.source
        if self._is_named_method:
            self.method = str(juror.method or method)
        else:
            # A local juror's `__call__` is an alias of the TruLens method that it offers.
            named = type(inner).__call__ if is_local(inner) else inner
            self.method = getattr(named, "__name__", type(inner).__name__)
        self.parameters = Parameters(function)
        self._defaults = {
            name: parameter.default
            for name, parameter in self.parameters.named.items()
            if name not in self.parameters.required
        }
        self._is_stock = private.is_stock(inner)
        # None until a named model is loaded.
        self._function: Callable[..., Any] | None
        if isinstance(juror.source, NamedModel):
            self._function = None
        elif self.adapter is not None:
            from trulens_jury.integration.adapter import adapted

            self._function = adapted(function, juror.owner, self.adapter)
        else:
            self._function = function

    @property
    def can_be_replayed(self) -> bool:
        return super().can_be_replayed and self._is_stock

    def answer(self, case: Case) -> Answer:
        function = self._function or getattr(self.adapter, self.method)
        with judging(Method().judged(case.arguments).values()):
            result = call_juror(function, self.parameters, case)
        return read_result(result)

    def task(self) -> str:
        return self.method

    @property
    def has_method(self) -> bool:
        """False for a function of the user's own, whose name need not say what it asks."""
        return self._is_named_method or self.provider is not None or is_local(self.juror.owner)

    @property
    def higher_is_better(self) -> bool | None:
        """None where nothing says."""
        if is_local(self.juror.owner) and hasattr(self.juror.owner, "higher_is_better"):
            return bool(self.juror.owner.higher_is_better)
        is_bound = self.juror.owner is not self.juror.source
        return is_higher_better(self.method) if self.has_method or is_bound else None

    @property
    def shown_as_text(self) -> set[str]:
        """The parameters that go into a model's prompt as they are."""
        named = self.parameters.named.values() if self.provider is not None else []
        return {parameter.name for parameter in named if parameter.annotation in (str, "str")}

    def shown(self, case: Case) -> dict[str, Any]:
        # A default spelled out asks the same as one left out.
        return {
            name: value
            for name, value in self.parameters.taken_from(case).items()
            if not _is_same(value, self._defaults.get(name, inspect.Parameter.empty))
        }


def question_of_panel(judges: Sequence[ScoreJudge], method: str | None) -> Method:
    """What these judges ask: the jury's `method`, or else their own."""
    with_method = [judge for judge in judges if judge.has_method]
    methods = {method} if method else {judge.method for judge in with_method}
    fixed = (judge.juror.fixed[1] for judge in with_method)
    directions = {judge.higher_is_better for judge in judges} - {None}
    return Method(
        methods=sorted(set(map(plain_method, methods))),
        criteria=sorted({str(each["criteria"]) for each in fixed if each.get("criteria")}),
        functions=[] if methods else sorted(judge.name for judge in judges),
        higher_is_better=any(directions) if directions else is_higher_better(method or ""),
    )


def _function_of(juror: Juror, method: str | None) -> Callable[..., Any]:
    if isinstance(juror.source, NamedModel) and (outline := juror.source.outline_of(method or "")):
        return outline
    source = loaded(juror.source)
    found: Callable[..., Any] | None = getattr(source, method, None) if method else None
    if callable(found):
        return found
    if (
        inspect.isroutine(source)
        or isinstance(source, partial)
        or (not method and callable(source))
    ):
        return source  # type: ignore[no-any-return]
    if not method:
        raise ValueError(
            f"Juror {juror.name!r} is not a function, so the jury needs to know what to ask it. "
            "Pass method=, such as method='relevance'."
        )
    offered = [name for name in dir(type(source)) if not name.startswith("_")]
    longer = [name for name in offered if name.startswith(f"{method}_")]
    nearest = longer[:3] or get_close_matches(method, offered, cutoff=0.75)
    remedy = f"Did you mean {' or '.join(nearest)}?" if nearest else "Check the method's name."
    raise AttributeError(f"Juror {juror.name!r} has no callable method {method!r}. {remedy}")


def _is_same(value: Any, default: Any) -> bool:
    return value is default or (isinstance(value, str | Real) and value == default)
