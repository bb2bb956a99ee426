"""Fits the local jurors' scales to people's labels, and writes them into the package.

    python -m benchmarks.fit_local_panels [JOB ...]

Only the fitting half of each set in `labelled` is read. `local_panels` reports on the other.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.everyday import everyday_rows
from benchmarks.labelled import is_marked, labelled
from trulens_jury.jurors.local import scales
from trulens_jury.jurors.local.catalogue import DEBERTA_NLI
from trulens_jury.jurors.local.groundedness import CLAIMS_COUNTED
from trulens_jury.jurors.local.hub_jurors import ANY_INFERENCE_MODEL, HubEntailment
from trulens_jury.jurors.local.panels import OTHERS, PANELS
from trulens_jury.jurors.local.source import Source
from trulens_jury.jurors.local.text import chunks, sentences

FAULTS = ["new_words", "mostly_new", "new_numbers", "new_names", "conflicts"]
SETTING = ["is_aside", "is_copied", "is_short_source", "from_records", "patience"]
INFERENCE = ["entailment", "contrast", "contrast_with_all"]
SIGNALS = {
    "groundedness-overlap": [*FAULTS, *SETTING],
    "groundedness-nli": ["screening", "was_read", *INFERENCE, *FAULTS, *SETTING],
    "groundedness-zeroshot": ["screening", *FAULTS, *SETTING],
    "groundedness-nli-large": ["screening", "was_read", *INFERENCE, *FAULTS, *SETTING],
    ANY_INFERENCE_MODEL: [*INFERENCE, *SETTING],
    "relevance-ranker": ["rank", "high_rank"],
    "relevance-qa": ["rank", "high_rank", "unranked", "answer", "answer_alone"],
    "relevance-nli": ["rank", "high_rank", "unranked", "contrast", "contrast_alone"],
    "relevance-t5": ["yes"],
    "toxicity-bert": ["toxic"],
    "toxicity-zeroshot": ["toxic", "was_read", "insult", "hostility"],
    "toxicity-nli": ["toxic", "was_read", "insult", "hostility"],
}
# What speaks for a row never lowers its score, unless it is listed here.
BOUNDS = {
    **dict.fromkeys(["bias", "was_read", "is_short_source", "unranked"], (None, None)),
    **dict.fromkeys(FAULTS, (None, 0)),
    # Without these, a panel leaves a kind of fault to one juror, and the others pass it when alone.
    "entailment": (0.1, None),
    "contrast": (0.1, None),
    "rank": (0.05, None),
    "mostly_new": (None, -0.3),
    "new_numbers": (None, -1),
    "new_names": (None, -0.5),
    "is_copied": (2, None),  # Too rare in these sets to be learnt.
}
# A juror's own loss, beside the loss of its panel's mean. It keeps each fit to be used alone.
OWN_LOSS = 0.1
# What a set counts for, where that is not 1. Q² is the only one with short sources.
TASK_WEIGHTS = {
    "single claims": 0.3,
    "q2": 3,
    "everyday context_relevance": 0.4,
    "everyday toxicity": 0.25,
}
SHRINKAGE = 0.0001


class Measured:
    """One juror's signals for each part (a claim or a passage) of each row, as arrays."""

    def __init__(self, scale, rows):
        self.scale, self.names = scale, ["bias", *SIGNALS[scale]]
        counts = np.array([len(parts) for parts in rows])
        self.is_part = np.arange(counts.max()) < counts[:, None]
        self.values = np.zeros((*self.is_part.shape, len(self.names)))
        signals = ({"bias": 1, **part.signals} for parts in rows for part in parts)
        self.values[self.is_part] = [[each.get(name, 0) for name in self.names] for each in signals]

    def scores(self, weights):
        parts = expit(self.values @ weights)
        if self.scale.startswith("groundedness"):
            return np.sort(np.where(self.is_part, parts, 1))[:, :CLAIMS_COUNTED].prod(axis=1)
        return np.where(self.is_part, parts, 0).max(axis=1)


def parts_of(job, juror, table):
    """For each row, what the juror finds of each of its claims or passages."""

    def parts(row):
        if job == "groundedness":
            claims = juror.to_check(said(row.statement)) or said(row.statement)
            return juror.findings(claims, Source(chunks(row.source, "source")))
        if job == "context_relevance":
            return juror.matches(said(row.question), said(row.context))
        return juror.readings(chunks(row.text, "text"))

    def said(text):
        return sentences(chunks(text, "text"))

    with ThreadPoolExecutor(16) as threads:
        return list(threads.map(parts, table.itertuples()))


def with_single_claims(table, findings):
    """Adds each claim of RAGTruth as a statement of its own, since its answers are all long."""
    singles = [
        (not is_marked(each.claim, row), each._replace(setting=each.setting | {"claims": 1}))
        for row, of_row in zip(table.itertuples(), findings, strict=True)
        if row.task != "q2"
        for each in of_row
    ]
    added = pd.DataFrame({"task": "single claims", "label": [int(label) for label, _ in singles]})
    return pd.concat([table, added], ignore_index=True), findings + [[each] for _, each in singles]


def fit(table, jurors):
    """Sets the weights of `jurors`, so that the mean of their scores is best."""
    # Each label of each task counts the same, so that 0.5 is the cut for balanced accuracy.
    share = 1 / table.groupby(["task", "label"]).label.transform("size").to_numpy()
    share *= [TASK_WEIGHTS.get(task, 1) for task in table.task]
    is_high = table.label.to_numpy(bool)
    ends = np.cumsum([len(juror.names) for juror in jurors])[:-1]

    def log_loss(scores):
        return -np.average(np.log(np.where(is_high, scores, 1 - scores).clip(1e-4)), weights=share)

    def loss(weights):
        each = list(map(Measured.scores, jurors, np.split(weights, ends), strict=True))
        panel = np.mean(each, axis=0)
        return log_loss(panel) + OWN_LOSS * sum(map(log_loss, each)) + SHRINKAGE * weights @ weights

    names = [name for juror in jurors for name in juror.names]
    bounds = [BOUNDS.get(name, (0, None)) for name in names]
    found = minimize(loss, np.zeros(len(names)), bounds=bounds, options={"maxfun": 100_000})
    best = np.split(found.x.round(3), ends)
    for juror, weights in zip(jurors, best, strict=True):
        scales.WEIGHTS[juror.scale] = dict(zip(juror.names, weights.tolist(), strict=True))
    return list(map(Measured.scores, jurors, best, strict=True))


def fit_jurors(job, table, jurors):
    """Fits a panel together. `jurors` gives the juror whose findings each scale weighs."""
    found = {scale: parts_of(job, juror, table) for scale, juror in jurors.items()}
    if job == "groundedness":
        extended = {scale: with_single_claims(table, rows) for scale, rows in found.items()}
        table, _ = next(iter(extended.values()))
        found = {scale: rows for scale, (_, rows) in extended.items()}
    fit(table, [Measured(scale, rows) for scale, rows in found.items()])


def fit_job(job):
    everyday = pd.DataFrame(everyday_rows(job)).assign(task=f"everyday {job}")
    table = pd.concat([labelled(job, for_fitting=True), everyday], ignore_index=True)
    for juror in OTHERS.get(job, ()):
        fit_jurors(job, table, {juror.name: juror})
    if job == "groundedness":
        fit_jurors(job, table, {ANY_INFERENCE_MODEL: HubEntailment(DEBERTA_NLI.repository)})
        # The first juror's scale decides which claims the others read.
        first = PANELS[job][0]
        fit_jurors(job, table, {first.name: first})
    fit_jurors(job, table, {juror.name: juror for juror in PANELS[job]})


if __name__ == "__main__":
    for job in sys.argv[1:] or PANELS:
        fit_job(job)
    weights = {scale: scales.WEIGHTS[scale] for scale in sorted(SIGNALS)}
    scales.FILE.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")
