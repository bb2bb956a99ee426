"""A jury as a TOML file or as flags describe it."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

FORMAT = 1

_PATHS = ("calibration", "rubrics")
# Ways to say one thing: a flag for either replaces what the file says of both.
_ALTERNATIVES = ({"aggregation", "calibration"}, {"jurors", "local_panel"}, {"method", "question"})
_SCORE_SETTINGS = {
    *("method", "question", "higher_is_better", "local_panel"),
    *("aggregation", "weights", "threshold", "calibration"),
}
_VERDICT_SETTINGS = {"voting", "min_confidence", "subject", "rubrics", "judge_prompt"}


def _server(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise ValueError("it must start with http:// or https://")
    if "@" in url.split("/")[2]:
        raise ValueError("it holds a credential. Keys come only from the environment")
    return url


Server = Annotated[str, AfterValidator(_server)]


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, hide_input_in_errors=True)


class JurorConfig(_Settings):
    model: str
    name: str | None = None
    method: str | None = None
    family: str | None = None
    price: float | None = None
    api_base: Server | None = None
    api_version: str | None = None
    api_key_env: Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")] | None = None
    rpm: Annotated[float, Field(gt=0)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_model_alone(cls, given: Any) -> Any:
        return {"model": given} if isinstance(given, str) else given


class JuryConfig(_Settings):
    """What is None takes the default of `Jury` or `VerdictJury`, which also check the values."""

    name: str | None = None
    jurors: list[JurorConfig] = []
    reserves: list[JurorConfig] = []
    local_panel: str | None = None
    api_base: Server | None = None
    polling: Literal["all", "fastest", "cheapest"] | None = None
    quorum: int | None = None
    timeout: float | None = None
    max_workers: int | None = None
    columns: dict[str, str] = {}
    arguments: dict[str, Any] = {}

    method: str | None = None
    # `kind`, and the arguments of that question's constructor.
    question: dict[str, Any] | None = None
    higher_is_better: bool | None = None
    aggregation: str | None = None
    weights: list[float] | None = None
    threshold: float | None = None
    calibration: Path | None = None

    voting: str | None = None
    min_confidence: float | None = None
    subject: str | None = None
    rubrics: Path | None = None
    judge_prompt: str | None = None

    @property
    def files(self) -> list[Path | None]:
        """Those that a run reads."""
        return [self.calibration, self.rubrics]

    @model_validator(mode="after")
    def _is_one_kind_of_jury(self) -> JuryConfig:
        given = self.model_fields_set
        if not self.jurors and not self.local_panel:
            raise ValueError(
                "it has no jurors. Give --juror MODEL for each, --local-panel JOB or --jury FILE"
            )
        if (scores := given & _SCORE_SETTINGS) and (verdicts := given & _VERDICT_SETTINGS):
            raise ValueError(
                f"{min(scores)} is for score juries, {min(verdicts)} for verdict juries. Keep one"
            )
        if {"aggregation", "calibration"} <= given:
            raise ValueError("a calibration takes the place of aggregation. Keep one")
        if {"method", "question"} <= given:
            raise ValueError("a question takes the place of method. Keep one")
        is_asked = self.method or self.question is not None
        unasked = [j for j in self.jurors if not j.method and not j.model.startswith("local/")]
        if not self.voting and (given & _VERDICT_SETTINGS or (unasked and not is_asked)):
            raise ValueError(
                "say what to ask: --method, such as relevance, for scores, "
                "--voting, such as majority, for safety verdicts, or a [question] in the file"
            )
        return self


class SuiteConfig(NamedTuple):
    """Several juries, by name. `columns` and `arguments` are shared among those that take them."""

    juries: dict[str, JuryConfig]
    columns: dict[str, str]
    arguments: dict[str, Any]

    @property
    def files(self) -> list[Path | None]:
        return [file for jury in self.juries.values() for file in jury.files]


def load_config(file: Path | None, flags: Mapping[str, Any]) -> JuryConfig | SuiteConfig:
    """The jury or suite in `file`, with the `flags` that were given laid over it."""
    settings = _read(file) if file else {}
    given = {name: flag for name, flag in flags.items() if flag not in (None, (), {})}
    juries = settings.pop("juries", None)
    if juries is None:
        return _checked(_laid_over(settings, given), f"the jury{f' of {file}' if file else ''}")
    if not juries or not isinstance(juries, dict) or not all(map(_is_table, juries.values())):
        raise ValueError(f"In {file}, give each jury a table of its own, such as [juries.tone].")
    if "name" in settings:
        raise ValueError(f"In {file}, name belongs in one jury's table. Name the run with --name.")
    shared = _laid_over(settings, given)
    for_all = {name: shared.pop(name, {}) for name in ("columns", "arguments")}
    if not all(map(_is_table, for_all.values())):
        raise ValueError(f"In {file}, columns and arguments must be tables.")
    given = {name: flag for name, flag in given.items() if name not in for_all}
    configs = {}
    for name, own in juries.items():
        # A setting of one kind of jury is the default only for the juries of that kind.
        is_verdict = "voting" in own or ("voting" in shared and not own.keys() & _SCORE_SETTINGS)
        other_kind = _SCORE_SETTINGS if is_verdict else _VERDICT_SETTINGS
        common, flagged = ({k: s[k] for k in s.keys() - other_kind} for s in (shared, given))
        jury = _laid_over(_laid_over(common, _with_paths(own, file)), flagged)
        configs[name] = _checked(jury, f"the jury {name!r} of {file}")
    return SuiteConfig(configs, **for_all)


def _is_table(value: object) -> bool:
    return isinstance(value, dict)


def _laid_over(settings: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    replaced = {name for names in _ALTERNATIVES if names & given.keys() for name in names}
    settings = {name: value for name, value in settings.items() if name not in replaced}
    for name, value in given.items():
        if _is_table(value) and _is_table(settings.get(name)):
            settings[name] = settings[name] | value
        else:
            settings[name] = list(value) if isinstance(value, tuple) else value
    return settings


def _checked(settings: dict[str, Any], what: str) -> JuryConfig:
    try:
        return JuryConfig.model_validate(settings)
    except ValidationError as error:
        faults = " ".join(f"{_explained(each).removesuffix('.')}." for each in error.errors())
        raise ValueError(f"Cannot make {what}: {faults}") from None


def _read(file: Path) -> dict[str, Any]:
    try:
        settings: dict[str, Any] = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{file} is not valid TOML in UTF-8: {error}.") from None
    if (version := settings.pop("format", FORMAT)) != FORMAT:
        raise ValueError(
            f"{file} has format = {version!r}, but this release reads format {FORMAT}. "
            "Correct it, or upgrade trulens-jury."
        )
    return _with_paths(settings, file)


def _with_paths(settings: dict[str, Any], file: Path | None) -> dict[str, Any]:
    for name in _PATHS:
        if file and isinstance(settings.get(name), str):
            settings[name] = file.parent / Path(settings[name]).expanduser()
    return settings


def _explained(fault: Mapping[str, Any]) -> str:
    """One of pydantic's errors, without the value: that could be a key."""
    place = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        return f"{place} is not a setting. {_remedy(fault['loc'])}"
    if fault["type"] == "string_pattern_mismatch":
        return f"{place} must be the name of an environment variable, such as MY_SERVER_KEY"
    if fault["type"] == "model_type":
        return f"{place} must be a model's name in quotes, or a table with model in it"
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}".removeprefix(": ")


def _remedy(place: tuple[Any, ...]) -> str:
    name = place[-1]
    if name.lower().endswith(("key", "token", "secret", "password")):
        return "Keys come only from the environment: give a juror's api_key_env a variable's name"
    if len(place) > 1 and name in JuryConfig.model_fields:
        return "It belongs to the jury: move it above the first table"
    known = (JurorConfig if len(place) > 1 else JuryConfig).model_fields
    if close := difflib.get_close_matches(name.lower(), known, n=1):
        return f"The nearest is {close[0]}"
    return f"Choose from: {', '.join(known)}"
