"""Whether a run is good enough to ship, and if it is not, what to look at."""

from collections.abc import Iterable
from numbers import Real
from textwrap import indent
from typing import TYPE_CHECKING

from trulens_jury.formats import counted, percent
from trulens_jury.rules.reason import one_line
from trulens_jury.store.records import Item

if TYPE_CHECKING:
    from trulens_jury.runs.compare import Comparison
    from trulens_jury.runs.run import JuryRun

_WORST_SHOWN = 5
_LONGEST_LINE = 300


def faults(run: "JuryRun", pass_rate: float | None, baseline: "JuryRun | None") -> list[str]:
    """Each way in which `run` misses the gate, as a paragraph for a person."""
    if pass_rate is not None and not (isinstance(pass_rate, Real) and 0 <= pass_rate <= 1):
        raise ValueError(f"Cannot use pass_rate={pass_rate!r}. Pass a share, such as 0.9.")
    found = gaps(run)
    if pass_rate is not None and len(run):
        found += _below(run, pass_rate)
    if baseline is not None:
        comparison = baseline.compare(run)
        found += gaps(baseline) + _unpaired(run, baseline, comparison)
        found += _regression(run, baseline, comparison)
    return found


def gaps(run: "JuryRun") -> list[str]:
    """Rows without a decision, since any of them could have been a failure."""
    if not run.size:
        return [f"{run.name!r} has no rows left, so it meets no gate."]
    decisions, found = run.decisions, []
    failed = decisions[decisions["status"] == "failed"]
    if len(failed):
        causes = (
            f"{row['item']}: {row['error']}" for _, row in failed.head(_WORST_SHOWN).iterrows()
        )
        head = (
            f"{counted(len(failed), 'row')} of {run.name!r} failed. Mend the cause and run again."
        )
        found.append("\n".join([head, *(f"  {_line(cause)}" for cause in causes)]))
    unjudged = run.size - len(run) + sum(decisions.get("lacks_votes", ()))
    if unjudged:
        found.append(f"{counted(unjudged, 'row')} of {run.name!r} went unjudged. Run again.")
    return found


def _below(run: "JuryRun", least: float) -> list[str]:
    summary, decisions = run.summary(), run.decisions
    if (summary["pass_rate"] or 0) >= least:
        return []
    rate, low, high = (percent(summary[f"pass_rate{end}"]) for end in ("", "_low", "_high"))
    head = (
        f"The pass rate of {run.name!r} is {rate} (95% interval {low} to {high}), "
        f"below {least:.1%}."
    )
    not_passed = decisions[~decisions["passed"].fillna(False) & (decisions["status"] != "failed")]
    worst = not_passed.sort_values("score", ascending=run.question.higher_is_better)
    return [_with_items(head, run, worst["item"])]


def _unpaired(run: "JuryRun", baseline: "JuryRun", comparison: "Comparison") -> list[str]:
    """Only pairs are tested, and a few of them would show no fall, however far the rest fell."""
    paired = len(comparison.pairs)
    if 2 * paired >= min(len(run), len(baseline)):
        return []
    return [
        f"{run.name!r} shares only {counted(paired, 'row')} with its baseline, {baseline.name!r}, "
        "so a fall could not show. Keep each row's id from run to run, or make a new baseline."
    ]


def _regression(run: "JuryRun", baseline: "JuryRun", comparison: "Comparison") -> list[str]:
    if not comparison.regressed:
        return []
    pairs = comparison.pairs
    lost = pairs[pairs["passed_before"].fillna(False) & ~pairs["passed_after"].fillna(False)]
    fall = (lost["score_after"] - lost["score_before"]).abs().sort_values(ascending=False)
    head = f"{run.name!r} is worse than its baseline, {baseline.name!r}.\n{comparison}"
    return [_with_items(head, run, pairs.loc[fall.index, "item_after"])]


def _with_items(head: str, run: "JuryRun", items: Iterable[Item]) -> str:
    lines, overrides = [head], run.overrides
    for item, _ in zip(items, range(_WORST_SHOWN), strict=False):
        shown = [f"{name}: {value}" for name, value in run.input(item).items()]
        shown += [
            f"Overridden to {each['label']} by {each['by']}: {each['reason']}"
            for each in overrides[overrides["item"] == item].tail(1).to_dict("records")
        ]
        shown += run.decision(item).reason.split("\n")
        lines += ["", f"Item {one_line(str(item))}", indent("\n".join(map(_line, shown)), "  ")]
    return "\n".join(lines)


def _line(text: str) -> str:
    depth = len(text) - len(text.lstrip(" "))
    line = one_line(text[: 2 * _LONGEST_LINE])
    return " " * depth + (line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…")
