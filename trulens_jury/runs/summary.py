"""A run's counts, pass rate and cost."""

import math
from statistics import NormalDist
from typing import Any

import pandas as pd

from trulens_jury.questions.base import Question


def outcome_figures(decisions: pd.DataFrame, question: Question) -> dict[str, Any]:
    """Rows that a revote lacked the votes for say nothing of its rule, and are not in the rate."""
    left_out = int(decisions["lacks_votes"].sum()) if "lacks_votes" in decisions else 0
    rows, passed = len(decisions), int(decisions["passed"].sum())
    rated = rows - left_out
    low, high = _wilson_interval(passed, rated) if rated else (None, None)
    decided = decisions[decisions["status"] == "decided"]
    # Verdicts that `revote` combined by an aggregation are scores.
    has_verdicts = question.verdicts and decided["verdict"].notna().all()
    return {
        "rows": rows,
        **_counts(decisions["status"], "decided", "inconclusive", "failed"),
        "left_out": left_out,
        "needs_review": int(decisions["needs_review"].sum()),
        "overridden": int(decisions["overridden"].sum()),
        "verdicts": _counts(decided["verdict"], *question.verdicts) if has_verdicts else None,
        "mean_score": float(decisions["score"].mean()) if decisions["score"].count() else None,
        "positive": int(decisions["positive"].sum()),
        "passed": passed,
        "pass_rate": passed / rated if rated else None,
        "pass_rate_low": low,
        "pass_rate_high": high,
        **question.figures(decisions),
    }


def cost_figures(decisions: pd.DataFrame, votes: pd.DataFrame) -> dict[str, Any]:
    failed = votes.loc[votes["status"].isin(("failed", "timed_out")), "cost_usd"]
    return {
        "cost_usd": known_total(decisions["cost_usd"]),
        "cost_is_partial": bool(decisions["cost_is_partial"].any()),
        "failed_votes": len(failed),
        "failed_votes_cost_usd": known_total(failed) if len(failed) else 0.0,
    }


def known_total(costs: pd.Series[float]) -> float | None:
    return float(costs.sum()) if costs.notna().any() else None


def _counts(column: pd.Series[Any], *values: str) -> dict[str, int]:
    return {value: int((column == value).sum()) for value in values}


def _wilson_interval(passed: int, rows: int) -> tuple[float, float]:
    """At 95%. SciPy has it, but takes longer to import than a summary takes to make."""
    z = NormalDist().inv_cdf(0.975)
    middle, half = passed + z**2 / 2, z * math.sqrt(passed * (rows - passed) / rows + z**2 / 4)
    low, high = (middle - half) / (rows + z**2), (middle + half) / (rows + z**2)
    return low if passed else 0.0, high if passed < rows else 1.0
