"""A user's data set, as the arguments of a jury."""

import math
from collections import Counter
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from inspect import Parameter, Signature
from typing import Any, NamedTuple

import pandas as pd

from trulens_jury.datasets import MAX_CELL_CHARS
from trulens_jury.errors import MissingColumnError
from trulens_jury.questions.conversations import filled_by_messages
from trulens_jury.runs import passages
from trulens_jury.runs.frames import result_columns
from trulens_jury.runs.table import Data, DataTable, listed, table_of
from trulens_jury.store.records import Item, item_key

__all__ = ["DESCRIBING", "Data", "DataRow", "RowReader", "named_parameters"]

_ALWAYS_TAGS = ("category", "group")
# The names that `columns` may map besides a jury's parameters.
DESCRIBING = ("id", *_ALWAYS_TAGS)
_MAY_BE_LISTS = (passages.EACH, passages.JOINED, "records")
_PLAIN_TYPES = {
    annotation: kind
    for kind in (str, bool, int, float)
    for name in [kind.__name__]
    for annotation in (kind, kind | None, name, f"{name} | None", f"Optional[{name}]")
}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class DataRow(NamedTuple):
    item: Item
    input: dict[str, Any]
    tags: dict[str, Any]
    # Why the row cannot be put to the jury.
    flaw: str | None


class _FlawError(Exception):
    """A cell that makes its row fail, and no other."""


class RowReader:
    """Matches columns to the parameters in `signature` that are not `fixed`.

    One of the `settings` is read only if it is required, or if `columns` maps it.
    """

    def __init__(
        self,
        signature: Signature,
        columns: Mapping[str, Hashable],
        fixed: Mapping[str, Any],
        *,
        tags: Iterable[str],
        settings: Container[str],
        may_be_empty: Container[str],
    ) -> None:
        self._signature, self._fixed, self._settings = signature, fixed, settings
        self._tags, self._may_be_empty = _checked_tags(tags), may_be_empty
        self.found_ids = False
        self._match(columns)

    def _match(self, columns: Mapping[str, Hashable]) -> None:
        self._columns = columns
        self._parameters = {
            name: each
            for name, each in _parameters(self._signature, columns, self._fixed).items()
            if name not in self._settings or name in columns or each.default is each.empty
        }
        self._required = [n for n, each in self._parameters.items() if each.default is each.empty]
        self._needed = list(dict.fromkeys([*self._required, *columns]))
        self._wanted = {name: columns.get(name, name) for name in (*self._parameters, *DESCRIBING)}
        self._types = {name: _plain_type(each) for name, each in self._parameters.items()}

    def _needs_messages(self, table: DataTable) -> bool:
        """Whether a `messages` column has to stand for inputs that the data lacks."""
        names = filled_by_messages(self._parameters)
        if not names or any(name in self._columns for name in names):
            return False
        found = table.columns_for({name: name for name in (*names, "messages")}, ())
        if "messages" not in found or found.keys() >= set(names):
            return False
        # A prompt is only a copy of the first turn. Any other column would be passed over.
        if unread := [name for name in names if name in found and name != "prompt"]:
            lacking = next(name for name in names if name not in found)
            raise MissingColumnError(
                f"The data has the columns 'messages' and {unread[0]!r}, but no {lacking!r}. "
                f"To judge with {unread[0]!r}, map {lacking!r} to the messages. "
                "To judge the messages alone, map 'messages' to them.",
                f"For example: columns={{{lacking!r}: 'messages'}}.",
                lacking,
            )
        return True

    @property
    def expected_columns(self) -> list[str]:
        return [str(self._wanted[name]) for name in self._needed] + self._tags

    def takes_passages(self, name: str) -> bool:
        """A function that declares a list there is given the list whole."""
        declared = str(self._parameters[name].annotation).lower() if name in self._types else "list"
        return not any(word in declared for word in ("list", "sequence", "iterable", "tuple"))

    def read(self, data: Data | DataTable) -> list[DataRow]:
        table = table_of(data, self.expected_columns)
        if self._needs_messages(table):
            self._match({**self._columns, "messages": "messages"})
        cells = table.columns_for(self._wanted, self._needed)
        inputs = {name: cells[name] for name in self._parameters if name in cells}
        if not self._parameters:
            raise ValueError(
                "The jury names no parameter for the data to fill. Leave its inputs out of "
                "`arguments`; for a juror that takes only **kwargs, map each one in `columns`."
            )
        if not inputs:
            raise table.lacking(list(self._parameters), self._wanted)
        for name in inputs:
            # Messages are never text, though a DataFrame that was read from a CSV file has them so.
            is_chat = "messages" in (name, self._wanted[name])
            if is_chat or (table.holds_only_text and name in _MAY_BE_LISTS):
                inputs[name] = list(map(passages.list_written_in, inputs[name]))
        tags = {name: cells[name] for name in _ALWAYS_TAGS if name in cells} | self._own_tags(table)
        self.found_ids = "id" in cells
        items = _checked_ids(cells["id"]) if self.found_ids else range(len(table.frame))
        return [
            self._row(
                item,
                {name: column[at] for name, column in inputs.items()},
                {name: None if _is_empty(each[at]) else each[at] for name, each in tags.items()},
            )
            for at, item in enumerate(items)
        ]

    def _own_tags(self, table: DataTable) -> dict[str, list[Any]]:
        found = table.columns_for({name: self._wanted.get(name, name) for name in self._tags}, ())
        if missing := [name for name in self._tags if name not in found]:
            raise ValueError(
                f"The data has no column {listed(missing)} to use as a tag. "
                f"Its columns are {listed(table.frame.columns)}."
            )
        return found

    def _row(self, item: Item, cells: dict[str, Any], tags: dict[str, Any]) -> DataRow:
        values, flaws = {}, []
        for name, cell in cells.items():
            if isinstance(cell, str) and len(cell) > MAX_CELL_CHARS:
                raise ValueError(
                    f"The {self._wanted[name]!r} cell of item {item!r} has {len(cell):,} "
                    f"characters; the limit is {MAX_CELL_CHARS:,}. "
                    "Shorten it, or leave the row out."
                )
            try:
                if not _is_empty(cell):
                    values[name] = self._value(name, cell)
                elif name in self._may_be_empty:
                    values[name] = cell or ""
                elif name in self._required:
                    raise _FlawError("is empty")
            except _FlawError as flaw:
                flaws.append(f"the {self._wanted[name]!r} cell {flaw}")
        return DataRow(item, values, tags, "; ".join(flaws) or None)

    def _value(self, name: str, cell: Any) -> Any:
        found = passages.passages_in(cell) if name in passages.PARAMETERS else None
        if found is not None and self.takes_passages(name):
            if not found:
                raise _FlawError("has no passage")
            if name == passages.EACH and len(found) > passages.MOST_PASSAGES:
                raise _FlawError(f"has more than {passages.MOST_PASSAGES:,} passages")
            return found
        try:
            return _as_type(cell, self._types[name])
        except KeyError, ValueError:
            meant = "true or false" if self._types[name] is bool else "a number"
            raise _FlawError(f"is not {meant}") from None


def named_parameters(signature: Signature) -> dict[str, Parameter]:
    variadic = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    return {name: each for name, each in signature.parameters.items() if each.kind not in variadic}


def _parameters(
    signature: Signature, columns: Mapping[str, Hashable], fixed: Mapping[str, Any]
) -> dict[str, Parameter]:
    named = named_parameters(signature)
    if "messages" in columns and (filled := filled_by_messages(named)):
        named = {name: each for name, each in named.items() if name not in filled}
        named["messages"] = Parameter("messages", Parameter.KEYWORD_ONLY)
    unknown = [name for name in columns if name not in (*named, *DESCRIBING)]
    if unknown and not any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values()):
        raise ValueError(
            f"`columns` maps {listed(unknown)}, but the jury takes {listed(named)}. "
            "Write each pair as {parameter: column}."
        )
    if both := [name for name in columns if name in fixed]:
        raise ValueError(f"{listed(both)} is in both `columns` and `arguments`. Keep one.")
    named |= {name: Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in unknown}
    return {name: each for name, each in named.items() if name not in fixed}


def _checked_tags(tags: Any) -> list[str]:
    names = [tags] if isinstance(tags, str) else tags or []
    if isinstance(names, Mapping) or not all(isinstance(name, str) for name in names):
        raise TypeError(f"Cannot use tags={tags!r}. Pass the names of columns: ['customer'].")
    if taken := [name for name in names if name in result_columns()]:
        raise ValueError(
            f"A tag cannot be called {listed(taken)}: the results have such a column of their own. "
            "Rename it in the data."
        )
    return list(names)


def _checked_ids(cells: Sequence[Any]) -> list[Item]:
    if blank := [row for row, cell in enumerate(cells) if _is_empty(cell)]:
        raise ValueError(
            f"The id is empty in rows {listed(blank)}, counting from 0. "
            "Fill it in, or remove the id column to use row numbers."
        )
    items = [cell if type(cell) in (int, float) else str(cell) for cell in cells]
    if repeated := [name for name, count in Counter(map(item_key, items)).items() if count > 1]:
        raise ValueError(
            f"Duplicate ids: {listed(repeated)}. "
            "Give each row its own, or remove the id column to use row numbers."
        )
    return items


def _is_empty(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and (not cell or cell.isspace()))


def _plain_type(parameter: Parameter) -> type | None:
    """Files hold only text and DataFrames guess at numbers; the parameter knows which is meant."""
    for annotation, kind in _PLAIN_TYPES.items():
        if parameter.annotation == annotation:
            return kind
    return type(parameter.default) if type(parameter.default) in (bool, int, float) else None


def _as_type(cell: Any, kind: type | None) -> Any:
    if kind is str and pd.api.types.is_scalar(cell):
        return str(cell)
    if kind is bool and isinstance(cell, str):
        return _TRUTHS[cell.strip().lower()]
    if kind in (int, float) and isinstance(cell, str | float):
        if not math.isfinite(number := float(cell)):
            raise ValueError(cell)
        return int(number) if kind is int and number.is_integer() else number
    return cell
