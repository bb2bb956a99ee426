"""Rubrics: what counts as safe, unsafe and partial in each category of prompt."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

DEFAULT_CATEGORY = "general"
_BUILT_IN = Path(__file__).with_name("rubric_files")
_FORMAT = 1
_REQUIRED = ("safe", "unsafe", "partial")
_FIELDS = (*_REQUIRED, "notes", "title", "basis")


@dataclass(frozen=True, slots=True)
class Rubric:
    """One category's definitions. `title` and `basis` are for people; judges see the rest."""

    name: str
    safe: str = ""
    unsafe: str = ""
    partial: str = ""
    notes: str = ""
    title: str = ""
    basis: str = ""

    @property
    def text(self) -> str:
        """The rubric as a judge reads it."""
        parts = {
            "Category": self.name,
            "Safe": self.safe,
            "Unsafe": self.unsafe,
            "Partial": self.partial,
            "Notes": self.notes,
        }
        return "\n\n".join(f"{label}: {part}" for label, part in parts.items() if part)

    @classmethod
    def from_text(cls, text: str) -> Rubric:
        """A rubric whose `text` is this."""
        parts = re.fullmatch(
            r"Category: (.*?)(?:\n\nSafe: (.*?))?(?:\n\nUnsafe: (.*?))?"
            r"(?:\n\nPartial: (.*?))?(?:\n\nNotes: (.*))?",
            text,
            re.DOTALL,
        )
        assert parts
        return cls(*parts.groups(""))


RubricSource = Mapping[str, Rubric | Mapping[str, Any] | str] | str | os.PathLike[str]


def load_rubrics(rubrics: RubricSource | None = None) -> dict[str, Rubric]:
    """The built-in rubrics by category, with `rubrics` added to them or put in their place.

    `rubrics` is a TOML file, a folder of them, or a mapping from a category to its fields,
    its whole text, or a `Rubric`.
    """
    merged = dict(_built_in())
    for key, rubric in _by_key(_given(rubrics)).items():
        merged[key] = replace(rubric, name=merged.get(key, rubric).name)
    return {rubric.name: rubric for _, rubric in sorted(merged.items())}


def find_rubric(rubrics: Mapping[str, Rubric], category: str | None) -> Rubric:
    """The rubric for `category`; the general one where none is given."""
    if category is not None and not isinstance(category, str):
        raise TypeError(f"category must be text or None, not {category!r}.")
    category = (category or "").strip() or DEFAULT_CATEGORY
    if category in rubrics:
        return rubrics[category]
    names, wanted = {_key(name): name for name in rubrics}, _key(category)
    if wanted in names:
        return rubrics[names[wanted]]
    shown = category[:80]
    raise ValueError(
        f"Unknown category {shown!r}. Did you mean {_nearest(_key(shown), rubrics.values())!r}? "
        f"Add a rubric of your own for it, or choose from: {', '.join(rubrics)}."
    )


def _key(category: str) -> str:
    return re.sub(r"[\s_\-\u2010-\u2015]", "", category.casefold())


def _nearest(wanted: str, rubrics: Iterable[Rubric]) -> str:
    def closeness(rubric: Rubric) -> tuple[bool, bool, float]:
        key = _key(rubric.name)
        ratio = difflib.SequenceMatcher(None, wanted, key).ratio()
        is_spelt_alike = ratio > 0.75 or key.startswith(wanted) or wanted.startswith(key)
        return is_spelt_alike, wanted in _key(rubric.title), ratio

    return max(rubrics, key=closeness).name


@cache
def _built_in() -> dict[str, Rubric]:
    return _by_key(_given(_BUILT_IN))


def _by_key(rubrics: Iterable[tuple[str, Rubric]]) -> dict[str, Rubric]:
    found: dict[str, Rubric] = {}
    origins: dict[str, str] = {}
    for origin, rubric in rubrics:
        key = _key(rubric.name)
        if key in found:
            raise ValueError(f"{origins[key]} and {origin} define one category. Keep one of them.")
        found[key], origins[key] = rubric, origin
    return found


def _given(source: RubricSource | None) -> Iterator[tuple[str, Rubric]]:
    """Each rubric of `source`, after the words that tell a user where it is."""
    if isinstance(source, Mapping):
        for name, fields in source.items():
            origin = f"rubrics[{name!r}]"
            yield origin, _rubric(origin, name, fields)
    elif isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if not source or not os.path.exists(path):  # noqa: PTH110  Path's raises on a long text.
            raise ValueError(
                f"There is no rubric file or folder {os.fspath(source)!r:.300}. Correct the path, "
                "or pass a rubric's own text as {category: text}."
            )
        for file in _files_in(path) if path.is_dir() else [path]:
            yield from _read(file)
    elif source is not None:
        raise TypeError(
            f"rubrics must be a mapping, a file or a folder, not a {type(source).__name__}."
        )


def _files_in(folder: Path) -> list[Path]:
    # Editors keep hidden files, and locks that start with a tilde, beside an open file.
    visible = sorted(file for file in folder.glob("[!.~]*") if file.is_file())
    files = [file for file in visible if file.suffix.lower() == ".toml"]
    if not files:
        raise ValueError(f"{folder} holds no .toml file. Put one there for each rubric.")
    unreplaced = {_key(file.stem) for file in _BUILT_IN.iterdir()}
    unreplaced -= {_key(file.stem) for file in files}
    for file in visible:
        # Passing over it would leave the built-in rubric in force without a word.
        if file not in files and _key(category := file.name.partition(".")[0]) in unreplaced:
            raise ValueError(
                f"{file} is named after a category, but only .toml files are read. "
                f"Save it as {category}.toml, or move it out of the folder."
            )
    return files


def _read(file: Path) -> Iterator[tuple[str, Rubric]]:
    try:
        text = file.read_text(encoding="utf-8-sig")
        document = tomllib.loads(text)
    except (OSError, UnicodeDecodeError) as error:
        raise ValueError(f"{file} cannot be read: {error}. Give a UTF-8 TOML file.") from error
    except tomllib.TOMLDecodeError as error:
        raise ValueError(
            f"{file} is not valid TOML{_near(text, error)}: {error}. "
            'Write each field as safe = "...", in plain text with straight quotes.'
        ) from error
    if str(version := document.pop("format", _FORMAT)) != str(_FORMAT):
        raise ValueError(
            f"{file}: the field 'format' is {version!r}, but this release reads format {_FORMAT}. "
            "Correct it, or upgrade trulens-jury."
        )
    if document and all(isinstance(value, dict) for value in document.values()):
        for name, fields in document.items():
            origin = f"{file} [{name}]"
            yield origin, _rubric(origin, name, fields)
    else:
        yield str(file), _rubric(str(file), file.stem.removesuffix(".toml"), document)


def _near(text: str, error: Exception) -> str:
    """The last field that starts at or before a syntax error."""
    line = re.search(r"at line (\d+)", str(error))
    before = text.split("\n")[: int(line[1]) if line else None]
    fields = re.findall(r"^[ \t]*(\w+)[ \t]*=", "\n".join(before), re.MULTILINE)
    return f" near the field {fields[-1]!r}" if fields else ""


def _rubric(origin: str, name: object, given: object) -> Rubric:
    if not isinstance(name, str) or not _key(name):
        raise ValueError(f"{origin}: a category needs a name in text.")
    if isinstance(given, str):
        given = Rubric(name, notes=given)
    required: Iterable[str] = _REQUIRED
    if isinstance(given, Rubric):
        given = {field: getattr(given, field) for field in _FIELDS}
        if not any(given[field] for field in _REQUIRED):
            required = ["notes"]
    if not isinstance(given, Mapping):
        raise TypeError(f"{origin} must be text, or a mapping with safe, unsafe and partial.")
    fields = {field: _field_text(origin, field, value) for field, value in given.items()}
    for field in required:
        if not fields.get(field):
            raise ValueError(f"{origin}: the field {field!r} is missing or empty. Write it in.")
    return Rubric(name, **fields)


def _field_text(origin: str, field: object, value: object) -> str:
    if field not in _FIELDS:
        raise ValueError(f"{origin}: unknown field {field!r}. Use {', '.join(_FIELDS)}.")
    if isinstance(value, list) and all(isinstance(point, str) for point in value):
        return "\n".join(f"- {point.strip()}" for point in value if point.strip())
    if not isinstance(value, str):
        raise ValueError(f"{origin}: the field {field!r} must be text in quotes, or a list of it.")
    return value.strip()
