"""What the dashboard page, the report and notebooks have in common: runs of HTML and figures."""

from typing import TYPE_CHECKING

import plotly.graph_objects as go
from markupsafe import Markup

from trulens_jury.analysis.agreement import Agreement, agreement
from trulens_jury.formats import counted
from trulens_jury.reporting import (
    agreement_plots,
    analysis_tables,
    plots,
    run_tables,
    setup,
    suite_tables,
)
from trulens_jury.reporting.failures import failures, failures_table
from trulens_jury.reporting.filters import tag_texts
from trulens_jury.reporting.markup import render
from trulens_jury.rules.calibration import Calibration
from trulens_jury.rules.reason import one_line

if TYPE_CHECKING:
    from trulens_jury.runs.run import JuryRun
    from trulens_jury.runs.suite import Suite

type Block = Markup | go.Figure

_MOST_CATEGORIES = 50
# With fewer, a κ and its interval look exact and mean nothing.
_FEWEST_LABELS = 10


def overview(run: "JuryRun") -> Markup:
    """With no plot in it: a browser takes longer to load plotly than the rest of the page."""
    decisions = run.decisions
    bars = {
        "Outcomes": run_tables.outcome_slices(run, decisions),
        "The jury's scores": run_tables.score_slices(run, decisions),
    }
    tables = [run_tables.categories(run, decisions)] if "category" in decisions else []
    tables = [run_tables.points(run), *tables, failures_table(failures(run))]
    return Markup().join(
        [
            _headline(run),
            *(render("slices", title, slices) for title, slices in bars.items() if slices),
            *(render("table", table) for table in tables if table.rows),
        ]
    )


def suite_overview(suite: "Suite") -> Markup:
    about = f"A suite of {len(suite)} juries · {suite.at:%Y-%m-%d %H:%M} UTC"
    unfinished = [] if suite.complete else [render("notice", "This suite is not finished.", "flag")]
    table = render("table", suite_tables.juries(suite))
    return Markup().join([render("note", about), *unfinished, table])


def _headline(run: "JuryRun") -> Markup:
    summary = run.summary()
    about = f"{run.question.title} · {run.rule_name} of {counted(len(run.jurors), 'juror')}"
    html = render("note", f"{about} · {run.at:%Y-%m-%d %H:%M} UTC")
    if not run.complete:
        unfinished = f"This run is not finished: {len(run):,} of {run.size:,} rows are judged."
        html += render("notice", unfinished, "flag")
    html += render("tiles", run_tables.headline(run, summary))
    if summary["left_out"]:
        lacking = f"{summary['left_out']:,} rows lack votes that this rule needs"
        html += render("notice", f"{lacking}, and are not in the pass rate.", "flag")
    elif summary["failed"] or summary["inconclusive"]:
        html += render("note", "The pass rate is of all decisions, failed and inconclusive too.")
    if summary["estimate_note"]:
        html += render("note", f"Pass rate by people: {summary['estimate_note']}")
    return html


def agreement_tables(studied: Agreement) -> Markup:
    found = "\n".join(map(one_line, studied.findings))
    findings = render("notice", found, "flag") if found else Markup()
    tiles = render("tiles", analysis_tables.panel_tiles(studied))
    html = tiles + findings + render("table", analysis_tables.jurors(studied))
    if len(studied.annotators):
        html += render("table", analysis_tables.annotators(studied))
    if len(studied.categories) > len(studied.jurors) > 1:
        html += render("table", analysis_tables.leniency_by_category(studied))
    return html


def jurors(run: "JuryRun") -> list[Block]:
    votes, labels = run.votes, run.labels
    if votes["score"].isna().all():
        return [
            render("notice", "No juror has cast a vote, so there is nothing to compare.", "flag")
        ]
    if "category" in votes:
        names = tag_texts(votes["category"])
        votes["category"] = names if names.nunique() <= _MOST_CATEGORIES else None
    labelled, scale = labels["item"].nunique(), run.question.label_scale
    enough = labelled >= _FEWEST_LABELS
    studied = agreement(
        votes,
        labels if enough else None,
        threshold=run.threshold,
        scale=None if scale == (0, 1) else scale,
    )
    blocks: list[Block] = [agreement_tables(studied)]
    if not enough:
        wanted = f"Agreement with people needs {_FEWEST_LABELS} labels; this run has {labelled}."
        blocks.append(render("note", wanted))
    elif not labels["random"].all():
        caveat = (
            "Some labels are not from the audit sample. People mostly override hard cases, "
            "so agreement with people is likely higher over all items than shown here."
        )
        blocks.append(render("note", caveat))
    blocks.append(plots.plot_run(run))
    if studied.jurors["leniency"].notna().any():
        blocks.append(agreement_plots.plot_leniency(studied))
    if studied.pairs["kappa"].notna().any():
        blocks.append(agreement_plots.plot_pairs(studied))
    points = studied.against_cost.dropna(subset=studied.measure)
    if points["cost_usd"].nunique() > 1 or points["calls"].nunique() > 1:
        blocks.append(agreement_plots.plot_against_cost(points, studied.reference, studied.measure))
    return blocks


def calibration_tables(calibration: Calibration) -> Markup:
    tiles = render("tiles", analysis_tables.calibration_tiles(calibration))
    notes = Markup().join(render("notice", note) for note in calibration.notes)
    return tiles + notes + render("table", analysis_tables.weights(calibration))


def panel_and_rule(run: "JuryRun") -> Markup:
    html = render("table", setup.panel(run)) + render("table", setup.rule(run))
    if fitted := run.jury["rule"].get("calibration"):
        html += render("heading", "Calibration") + calibration_tables(Calibration.from_dict(fitted))
    answers = setup.answers(run.question, run.question.label_scale)
    html += render("heading", f"Question: {run.question.title}", answers)
    return html + Markup().join(render("document", *each) for each in setup.documents(run))
