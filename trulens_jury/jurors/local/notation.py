"""Dates, times and amounts in the words that the models know best."""

import re
from contextlib import suppress
from datetime import date

_MONTHS = "January February March April May June July August September October November December"
_ISO_DATE = re.compile(r"(?<![\w/-])(\d{4}-\d\d-\d\d)(?:(T)(?=\d)|(?![\w/-]))")
_AFTERNOON = re.compile(r"(?<![\w:.])(1[3-9]|2[0-3]):([0-5]\d)(?::\d\d(?:\.\d+)?)?(Z)?(?![\w:])")
_TIME = r"([01]?\d|2[0-4]):([0-5]?\d)"
_TIME_RANGE = re.compile(rf"{_TIME} ?- ?{_TIME}")
_SHARE = re.compile(r"\b(?:chance|probability|rate|ratio|share|discount)\b", re.IGNORECASE)
_PLAIN_UNITS = "seconds minutes hours days miles lbs mg kg mm cm km ml kb mb gb kmh kph mph"
# The last word of a key, and how its number is written.
_UNITS = {
    "usd": "${}",
    "eur": "€{} (euros)",
    "gbp": "£{} (pounds)",
    "ms": "{} milliseconds",
    "pct": "{}%",
    "percent": "{}%",
    **{unit: f"{{}} {unit}" for unit in _PLAIN_UNITS.split()},
}


def in_words(text: str) -> str:
    """Writes 2025-06-03T15:30 as June 3, 2025 at 3:30 PM."""
    return _AFTERNOON.sub(
        lambda found: _clock(found[1], found[2]) + (" UTC" if found[3] else ""),
        _ISO_DATE.sub(_day, text),
    )


def field_in_words(key: str, value: object) -> tuple[str, str]:
    """A field's name and value, with a unit that ends the name moved to the number."""
    text = str(value).strip()
    name, _, unit = key.rpartition(" ")
    if name and isinstance(value, int | float):
        if unit.lower() == "cents":
            return name, f"{value / 100:.2f}"
        if unit.lower() in _UNITS:
            return name, _UNITS[unit.lower()].format(text)
    if isinstance(value, float) and 0 < value < 1 and _SHARE.search(key):
        return key, f"{text} ({100 * value:g}%)"
    if hours := _TIME_RANGE.fullmatch(text):
        return key, f"{_clock(hours[1], hours[2])} to {_clock(hours[3], hours[4])}"
    return key, in_words(text)


def _day(found: re.Match[str]) -> str:
    with suppress(ValueError):
        day = date.fromisoformat(found[1])
        return f"{_MONTHS.split()[day.month - 1]} {day.day}, {day.year}{' at ' if found[2] else ''}"
    return found[0]


def _clock(hour: str, minute: str) -> str:
    return f"{(int(hour) - 1) % 12 + 1}:{int(minute):02} {'PM' if 12 <= int(hour) < 24 else 'AM'}"
