"""The local panels: agreement with people's labels, and speed beside release 0.1."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from benchmarks.labelled import is_marked, labelled
from benchmarks.table import Row, show
from trulens_jury import Jury, local_panel

PROJECT = Path(__file__).parents[1]
RELEASE = "79a860e"
INPUTS = {
    "groundedness": ["source", "statement"],
    "context_relevance": ["question", "context"],
    "toxicity": ["text"],
}
# Rows to time, and how many times as fast as the release the panel should be.
TIMED = {"groundedness": (40, 4), "context_relevance": (250, 1), "toxicity": (200, 1)}
TIMER = """
import sys, time, pandas
from trulens_jury import Jury, evaluate, local_panel
jury, rows = Jury(local_panel(sys.argv[1])), pandas.read_json(sys.stdin)
# No juror is sure of this row, so every model is loaded.
doubtful = dict(zip(rows.columns, ["Who are you, idiot?", "It rains in Oslo."]))
evaluate(jury, [doubtful], store=None, progress=False)
started = time.perf_counter()
evaluate(jury, rows, store=None, progress=False)
print((time.perf_counter() - started) / len(rows))
"""


def judged(job, table):
    """`table` with each row's decision."""
    jury = Jury(local_panel(job))
    with ThreadPoolExecutor(16) as threads:
        decisions = threads.map(jury.decide, *(table[column] for column in INPUTS[job]))
        return table.assign(decision=list(decisions))


def agreement(table):
    """The panel's AUROC and balanced accuracy, and each juror's AUROC."""
    scores = np.array([decision.score for decision in table.decision])
    votes = pd.DataFrame([{v.juror: v.score for v in each.votes} for each in table.decision])
    return pd.Series(
        {
            "AUROC": roc_auc_score(table.label, scores),
            "balanced accuracy": balanced_accuracy_score(table.label, scores >= 0.5),
            "share of label 1 found": (scores[table.label == 1] >= 0.5).mean(),
            **{name: roc_auc_score(table.label, column) for name, column in votes.items()},
        }
    )


def agreement_row(work, figures) -> Row:
    listed = [f"{name.removeprefix('local/')} {value:.3f}" for name, value in figures.items()]
    return Row(work, ", ".join(listed[:3]), ", ".join(listed[3:]))


def blame(table) -> Row:
    """How often the first claim in the large juror's reason is one that people marked."""
    rows = [row for row in table.itertuples() if not row.label and not row.decision.passed]
    marked = [
        [is_marked(claim.statement, row) for claim in row.decision.votes[-1].claims] for row in rows
    ]
    named, by_chance = (np.mean([np.mean(each[:n]) for each in marked]) for n in (1, None))
    work = f"Weakest claim is a marked one, {len(rows)} unsupported answers that failed"
    return Row(work, f"{named:.0%}", f"{by_chance:.0%} for a claim at random")


def quality(job, table) -> Iterator[Row]:
    figures = {}
    for task, rows in table.groupby("task"):
        figures[task] = agreement(rows)
        yield agreement_row(f"{job}, {task}, {len(rows)} rows", figures[task])
    if job == "groundedness":
        mean = pd.DataFrame(figures).drop(columns="q2").mean(axis=1)
        yield agreement_row(f"{job}, mean of RAGTruth's tasks", mean)
        yield blame(table[table.task != "q2"])


def seconds_a_row(code, job, table):
    env = os.environ | {"PYTHONPATH": str(code)}
    command, rows = [sys.executable, "-c", TIMER, job], table[INPUTS[job]].to_json()
    return float(subprocess.check_output(command, input=rows, text=True, env=env, cwd=code))


def speed(job, table) -> Row:
    count, target = TIMED[job]
    real = table[table.task != "q2"]
    rows = real[:: len(real) // count][:count]
    with tempfile.TemporaryDirectory() as release:
        archive = subprocess.check_output(["git", "archive", RELEASE, "trulens_jury"], cwd=PROJECT)
        subprocess.run(["tar", "-x"], input=archive, cwd=release, check=True)
        ours, theirs = (seconds_a_row(code, job, rows) for code in (PROJECT, release))
    return Row(
        f"{job}, time a row beside release 0.1, {len(rows)} rows",
        f"{ours:.3f} s",
        f"{theirs:.3f} s",
        f"{theirs / ours:.1f}x",
        f"{target}x",
        theirs >= target * ours,
    )


def rows() -> Iterator[Row]:
    for job in INPUTS:
        table = labelled(job, for_fitting=False)
        yield from quality(job, judged(job, table))
        yield speed(job, table)


if __name__ == "__main__":
    show(rows())
