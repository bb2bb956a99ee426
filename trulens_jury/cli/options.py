"""The options that several commands share."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

FILE_IN = click.Path(exists=True, dir_okay=False, path_type=Path)
RUBRICS = click.Path(exists=True, path_type=Path)
FILE_OUT = click.Path(dir_okay=False, path_type=Path)


def share(text: str) -> float:
    """A number from 0 to 1, or a percentage."""
    with suppress(ValueError):
        # Not divided by 100, which would put 14.3% just above 143 of 1,000.
        if 0 <= (value := float(text.replace("%", "e-2"))) <= 1:
            return value
    raise click.BadParameter(f"{text!r} is not from 0 to 1. Write 0.9 or 90%.")


def output_path(path: Path, *endings: str, inputs: tuple[Path | None, ...] = ()) -> Path:
    """`path`, checked before any work is done, so that a slip cannot overwrite the wrong file."""
    if endings and path.suffix.lower() not in endings:
        raise ValueError(f"Cannot write {path}: its name must end in {' or '.join(endings)}.")
    if path.exists() and any(each and each.exists() and path.samefile(each) for each in inputs):
        raise ValueError(f"Cannot write {path}: this command reads it. Choose another name.")
    if not path.parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")
    return path


def pairs(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    parts = [each.partition("=") for each in given]
    if not all(name.strip() and sign for name, sign, _ in parts):
        raise click.BadParameter("write it as NAME=VALUE.")
    return {name.strip(): value for name, _, value in parts}


def together[Decorated: Callable[..., Any]](
    *options: Callable[[Any], Any],
) -> Callable[[Decorated], Decorated]:
    def decorate(command: Decorated) -> Decorated:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else.")

run_name = click.argument("name", metavar="[RUN]", required=False)

store = click.option(
    "--store",
    default="jury.sqlite",
    envvar="TRULENS_JURY_STORE",
    metavar="PATH|URL",
    show_default=True,
    show_envvar=True,
    help="Where runs are kept.",
)

columns = click.option(
    "--column",
    "columns",
    multiple=True,
    callback=pairs,
    metavar="NAME=COLUMN",
    help="Read NAME from a column that is called otherwise. Repeatable.",
)

scale = click.option(
    "--scale",
    type=float,
    nargs=2,
    metavar="LOW HIGH",
    help="The labels are ratings on this scale, such as 1 5.",
)

revote = click.option(
    "--revote",
    metavar="RULE",
    help="Decide again with no calls, by an aggregation, voting method or calibration file.",
)


gates = together(
    click.option(
        "--fail-under",
        type=share,
        help="Exit with 1 if a smaller share of the rows passes.",
    ),
    click.option(
        "--fail-over",
        type=share,
        help="Exit with 1 if a larger share reaches the threshold or is undecided.",
    ),
)


class _SectionOption(click.Option):
    """An option that --help lists under a heading of its own."""

    def __init__(self, *names: Any, section: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.section = section


_panel = partial(click.option, cls=_SectionOption, section="The jury")
_scores = partial(click.option, cls=_SectionOption, section="For scores")
_verdicts = partial(click.option, cls=_SectionOption, section="For safety verdicts")

jury = together(
    _panel("--jury", "file", type=FILE_IN, help="A TOML file of the jury. Flags override it."),
    _panel(
        "-j",
        "--juror",
        "jurors",
        multiple=True,
        metavar="MODEL",
        help="A LiteLLM model such as openai/gpt-5.4-mini, or a local/ juror. Repeatable.",
    ),
    _panel(
        "--local-panel",
        metavar="JOB",
        help="Jurors that need no key: groundedness, context_relevance or toxicity.",
    ),
    _panel(
        "--reserve",
        "reserves",
        multiple=True,
        metavar="MODEL",
        help="A juror that stands in for one that fails. Repeatable.",
    ),
    _panel("--api-base", metavar="URL", help="The server of the hosted jurors."),
    _panel(
        "--polling",
        type=click.Choice(["all", "fastest", "cheapest"]),
        metavar="WAY",
        help="Whom to ask and wait for: all (the default), fastest or cheapest.",
    ),
    _panel("--quorum", type=int, metavar="N", help="The fewest votes that make a decision."),
    _panel("--timeout", type=float, metavar="SECONDS", help="For one decision.  [default: 120]"),
    _panel(
        "--argument",
        "arguments",
        multiple=True,
        callback=pairs,
        metavar="NAME=VALUE",
        help="A value for every row, such as criteria or category. Repeatable.",
    ),
    _scores(
        "--method",
        metavar="NAME",
        help="The TruLens method to ask, such as relevance or context_relevance_with_cot_reasons.",
    ),
    _scores(
        "--aggregation",
        metavar="RULE",
        help="mean (the default), median, trimmed_mean or majority_vote.",
    ),
    _scores("--calibration", type=FILE_IN, help="Combine the votes by this saved calibration."),
    _scores(
        "--threshold",
        type=share,
        metavar="SCORE",
        help="The least score that is positive.  [default: 0.5]",
    ),
    _verdicts(
        "--voting",
        type=click.Choice(["majority", "unanimous", "weighted"]),
        metavar="RULE",
        help="Ask for safe, unsafe or partial, and decide by majority, unanimous or weighted.",
    ),
    _verdicts(
        "--min-confidence",
        type=float,
        metavar="0-100",
        help="Below this, a verdict needs review.  [default: 70]",
    ),
    _verdicts("--subject", metavar="MODEL", help="The model under test, which may not be a juror."),
    _verdicts("--rubrics", type=RUBRICS, help="A TOML file or folder of your own rubrics."),
)
