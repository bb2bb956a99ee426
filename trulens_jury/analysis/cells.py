"""Reads the columns of a table, as Python made it or as a spreadsheet saved it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from trulens_jury.analysis.arrays import Floats, Ints

type Column = pd.Series[Any]

_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0+)?")


def columns_of(table: Any, name: str, required: Sequence[str]) -> dict[str, Column]:
    if isinstance(table, list | dict):
        table = pd.DataFrame(table, dtype=object)
    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            f"{name} must be a DataFrame with the columns {', '.join(required)}, such as "
            f"run.{name}, not a {type(table).__name__}."
        )
    # pandas would copy the attrs into every column, and into all that is made from one.
    table = pd.DataFrame(table)
    columns = {str(heading).strip().lower(): column for heading, column in table.items()}
    if missing := [heading for heading in required if heading not in columns]:
        raise ValueError(
            f"The {name} have no column {missing[0]!r}, only {list(columns)}. "
            f"They need {', '.join(required)}."
        )
    return columns


def texts(cells: Column | pd.Index[Any]) -> list[str]:
    """Cells as text, so that item 7 of a run is item "7" of a CSV file."""
    values = cells.to_numpy(object, na_value="").tolist()
    return [cell if type(cell) is str else _text(cell) for cell in values]


def keys(cells: Column | pd.Index[Any]) -> list[str]:
    return list(map(str.strip, texts(cells)))


def numbers(cells: Column, name: str, least: float = 0, most: float = np.inf) -> Floats:
    values: Floats = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    suspect = ~((values >= least) & (values <= most) & np.isfinite(values))
    if wrong := next(filter(None, keys(cells[suspect])), None):
        allowed = f" from {least:g} to {most:g}" if most < np.inf else " 0 or more" * (least == 0)
        raise ValueError(
            f"Cannot use {wrong!r} as a {name}. Each must be a number{allowed}, with a point "
            "for decimals, or be empty where there is none."
        )
    return values


def positions(wanted: Iterable[Any], among: Sequence[Any]) -> Ints:
    position = {key: at for at, key in enumerate(among)}
    return np.fromiter(map(position.__getitem__, wanted), np.intp)


def matched_items(given: Sequence[str], known: Iterable[str]) -> list[str]:
    """`given`, with each id that a spreadsheet changed, as 007 to 7, put back if that is clear."""
    known = set(known)
    if known.issuperset(given):
        return list(given)
    originals: dict[str, list[str]] = {}
    for item in known:
        originals.setdefault(without_padding(item), []).append(item)
    found = ([item] if item in known else originals.get(without_padding(item)) for item in given)
    return [
        matches[0] if matches and len(matches) == 1 else item
        for item, matches in zip(given, found, strict=True)
    ]


def without_padding(text: str) -> str:
    """A whole number without its needless zeros. Other text stays as it is."""
    return match[1] if (match := _WHOLE_NUMBER.fullmatch(text)) else text


def one_spelling(names: Sequence[str]) -> list[str]:
    """Names that differ only in case or outer spaces, each as it is most often written."""
    counts = Counter(names)
    ranked = sorted(counts, key=lambda name: (name == name.strip(), counts[name], name))
    usual = {name.strip().casefold(): name for name in ranked}
    spelling = {name: usual[name.strip().casefold()] for name in counts}
    return list(map(spelling.__getitem__, names))


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
