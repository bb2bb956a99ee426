"""One signature for a whole panel, and each juror's share of the arguments."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Collection, Sequence, Set
from functools import partial
from inspect import Parameter, Signature
from typing import Any, NamedTuple

from trulens_jury.integration import private
from trulens_jury.questions.conversations import (
    filled_by_messages,
    for_trulens,
    is_conversation,
    spread,
)

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


class Case(NamedTuple):
    """One input to a jury."""

    arguments: dict[str, Any]
    # The values passed by position, and the names that the jury's signature gives them.
    args: tuple[Any, ...] = ()
    positions: tuple[str, ...] = ()


def signature_of(function: Callable[..., Any]) -> Signature:
    """Even if an annotation names something that is imported only for type checking."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


class Parameters:
    """What one callable accepts."""

    def __init__(self, function: Callable[..., Any] | Signature) -> None:
        self.signature = signature_of(function) if callable(function) else function
        parameters = self.signature.parameters.values()
        self.named = {p.name: p for p in parameters if p.kind not in _VARIADIC}
        self.positions = tuple(p.name for p in parameters if p.kind in _POSITIONAL)
        self.required = {p.name for p in self.named.values() if p.default is p.empty}
        self.accepted = set(self.named)
        self.takes_any_position = any(p.kind is p.VAR_POSITIONAL for p in parameters)
        self.takes_any_name = any(p.kind is p.VAR_KEYWORD for p in parameters)
        self._by_position_only = [p for p in parameters if p.kind is p.POSITIONAL_ONLY]
        inner: Any = function.func if isinstance(function, partial) else function
        self._is_trulens_method = inspect.ismethod(inner) and private.is_stock(inner)
        if self.takes_any_name and self._is_trulens_method:
            # TruLens's `**kwargs` would swallow a typing error.
            self.takes_any_name = False
            self.accepted |= private.keywords_read_by(inner)

    def taken_from(self, case: Case) -> dict[str, Any]:
        case = self._readable(case)
        if self.takes_any_name or self.takes_any_position:
            return case.arguments
        return {name: value for name, value in case.arguments.items() if name in self.accepted}

    def call(self, function: Callable[..., Any], case: Case) -> Any:
        """Pass by position what came so, as far as the two signatures agree on positions."""
        case = self._readable(case)
        in_place = len(case.args)
        for position in range(in_place):
            own, ours = self.positions[position : position + 1], case.positions[position:][:1]
            if own != ours if own else not self.takes_any_position:
                in_place = position
                break
        args = list(case.args[:in_place])
        args += [case.arguments.get(p.name, p.default) for p in self._by_position_only[in_place:]]
        passed = {*case.positions[:in_place], *self.positions[: len(args)], _SURPLUS}
        kwargs = {
            name: value
            for name, value in case.arguments.items()
            if name not in passed and (self.takes_any_name or name in self.accepted)
        }
        return function(*args, **kwargs)

    def _readable(self, case: Case) -> Case:
        """TruLens's methods would show a conversation without its tool calls, or as a repr."""
        if not self._is_trulens_method or not any(map(is_conversation, case.arguments.values())):
            return case
        arguments = {
            name: for_trulens(name, value) if is_conversation(value) else value
            for name, value in case.arguments.items()
        }
        by_position = tuple(arguments[name] for name in case.positions[: len(case.args)])
        return case._replace(arguments=arguments, args=by_position)


# The name under which a case keeps what only a juror's `*args` takes.
_SURPLUS = "*args"


class PanelSignature:
    """The union of the jurors' parameters, with positions from the one that requires most."""

    def __init__(self, jurors: Sequence[tuple[str, Parameters]]) -> None:
        everyone = [parameters for _, parameters in jurors]
        lead = max(everyone, key=lambda p: (len(p.required), bool(p.positions), bool(p.named)))
        for name, own in jurors:
            known = {known for other in everyone if other is not own for known in other.named}
            if own is not lead and (unknown := sorted(own.required - known)):
                raise ValueError(
                    f"Juror {name!r} requires {', '.join(unknown)}, but the others take "
                    f"{', '.join(lead.named)}. Rename its parameters, or wrap it in a function."
                )
        self._lead = lead
        self.positions = lead.positions
        self._required = {name for each in everyone for name in each.required}
        self._accepted = {name for each in everyone for name in each.accepted}
        self._takes_any_name = any(each.takes_any_name for each in everyone)
        self._filled_by_messages = (
            () if self._takes_any_name else filled_by_messages(self._accepted)
        )
        union = dict(lead.signature.parameters)
        for each in everyone:
            for name, parameter in each.named.items():
                union.setdefault(name, parameter.replace(kind=Parameter.KEYWORD_ONLY))
        if self._takes_any_name and all(p.kind is not p.VAR_KEYWORD for p in union.values()):
            union["kwargs"] = Parameter("kwargs", Parameter.VAR_KEYWORD)
        in_order = sorted(union.values(), key=lambda parameter: parameter.kind)
        self.signature: Signature = lead.signature.replace(parameters=in_order)

    def case(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Case:
        if "messages" in kwargs and (names := self._filled_by_messages):
            given = {*self.positions[: len(args)], *kwargs}
            if both := given.intersection(names):
                raise self._refusal(f"takes messages or {_listed(both)}, not both")
            kwargs = dict(kwargs)
            kwargs.update(spread(kwargs.pop("messages"), names))
        positions = self.positions
        arguments = dict(zip(positions, args, strict=False))
        if len(args) > len(positions):
            if not self._lead.takes_any_position:
                raise self._refusal(f"takes at most {len(positions)} by position, not {len(args)}")
            arguments[_SURPLUS] = args[len(positions) :]
        if twice := arguments.keys() & kwargs.keys():
            raise self._refusal(f"got two values for {_listed(twice)}")
        self._check_names(kwargs.keys())
        arguments.update(kwargs)
        if missing := self._required - arguments.keys():
            unknown = kwargs.keys() - self._accepted
            aside = f", but got {_listed(unknown)}" if unknown else ""
            raise self._refusal(f"needs {_listed(missing)}{aside}")
        return Case(arguments, args, positions)

    def without(self, fixed: Collection[str]) -> Signature:
        """The signature that is left when these arguments are given once and for all."""
        self._check_names(set(fixed))
        left = [p for p in self.signature.parameters.values() if p.name not in fixed]
        return self.signature.replace(parameters=left)

    def _check_names(self, names: Set[str]) -> None:
        if not self._takes_any_name and (unknown := names - self._accepted):
            raise self._refusal(f"has no juror that accepts {_listed(unknown)}")

    def _refusal(self, problem: str) -> TypeError:
        named = [name for name in self.signature.parameters if name in self._accepted]
        return TypeError(f"The jury {problem}. Its parameters are: {', '.join(named)}.")


def _listed(names: Set[str]) -> str:
    return ", ".join(map(repr, sorted(names)))
