"""What every local juror is: a plain, named object that does one job."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from trulens_jury.jurors.local import scales
from trulens_jury.jurors.local.models import Model
from trulens_jury.jurors.local.text import Text, chunks, is_mostly_latin
from trulens_jury.votes import NoVoteError

Explained = tuple[float, dict[str, Any]]

LONGEST_TEXT = 1_000_000  # characters

# Raise this with any change of code that moves a score: saved votes are reused by version.
_SCORING = 4


@dataclass(frozen=True)
class LocalJuror(ABC):
    """A juror on this machine. It holds no weights: those are loaded once a process."""

    higher_is_better: ClassVar[bool] = True
    reads_only_english: ClassVar[bool] = True

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def family(self) -> str: ...

    @property
    @abstractmethod
    def models(self) -> tuple[Model[Any], ...]: ...

    @property
    def model_engine(self) -> str:
        return f"local/{self.name}"

    @property
    def version(self) -> str:
        return " ".join([f"{_SCORING}.{scales.version()}", *(m.version for m in self.models)])

    def _score(self, signals: scales.Signals) -> float:
        return scales.score(self.name, signals)

    def _readable(self, text: Text, parameter: str, limit: int = LONGEST_TEXT) -> list[str]:
        """The argument's texts, unless this juror could not judge them soundly."""
        texts = chunks(text, parameter)
        if (size := sum(map(len, texts))) > limit:
            raise NoVoteError(
                f"{parameter} has {size:,} characters, and local jurors read up to {limit:,}. "
                "Judge it in parts, or use a hosted juror.",
                "too_long",
            )
        if self.reads_only_english and not is_mostly_latin(" ".join(texts)):
            raise NoVoteError(
                f"{self.model_engine} reads English, and most of {parameter} is in another "
                "script. Use a multilingual model or a hosted juror for it.",
                "unreadable",
            )
        return texts
