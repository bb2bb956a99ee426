"""The figure of each kind of result."""

from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from trulens_jury.reporting import outcomes, run_tables
from trulens_jury.reporting.agreement_plots import plot_against_cost, plot_agreement
from trulens_jury.reporting.entries import entry_of
from trulens_jury.reporting.figures import GRID, INK, named_rows, new_figure
from trulens_jury.reporting.names import plain
from trulens_jury.reporting.outcomes import GOOD, GREY
from trulens_jury.rules.calibration import Calibration
from trulens_jury.rules.reason import seat_name, vote_text
from trulens_jury.runs.ranking import Ranking
from trulens_jury.runs.run import JuryRun
from trulens_jury.runs.suite import Suite
from trulens_jury.votes import Decision


@singledispatch
def plot(result: object) -> go.Figure:
    raise TypeError(f"A {type(result).__name__} has no plot view.")


@plot.register
def plot_decision(decision: Decision) -> go.Figure:
    """Each juror's score, or its confidence in its verdict, against the jury's."""
    votes = decision.votes
    has_confidence = any(vote.confidence is not None for vote in votes)
    bars = go.Bar(
        x=[(vote.confidence if has_confidence else vote.score) or 0 for vote in votes],
        orientation="h",
        text=[plain(vote_text(vote)) for vote in votes],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="text",
        marker_color=[outcomes.COLOURS[card.mark.tone] for card in entry_of(decision).cards],
    )
    figure = new_figure(plain(decision.reason.partition("\n")[0], 80), [bars], rows=len(votes))
    top, title = (100, "Confidence") if has_confidence else (1, "Score")
    figure.update_xaxes(range=[0, 1.35 * top], tickvals=np.linspace(0, top, 6), title=title)
    if (outcome := decision.confidence if has_confidence else decision.score) is not None:
        figure.add_vline(outcome, line={"dash": "dot", "color": GREY})
    return figure.update_yaxes(named_rows(map(seat_name, votes)))


@plot.register
def plot_run(run: JuryRun) -> go.Figure:
    """How each juror's votes are spread, under the jury's own outcomes."""
    votes, decisions = run.votes, run.decisions
    jurors = votes["juror"].tolist()
    # Keyed by number: pandas would store the names in Arrow, which refuses a lone surrogate.
    seats = {name: seat for seat, name in enumerate(dict.fromkeys(jurors), start=1)}
    rows = np.concatenate([np.zeros(len(decisions), int), [seats[name] for name in jurors]])
    bands = outcomes.Bands(run.question, run_tables.cut(run))
    said = pd.concat([_said(decisions, bands, "jury_"), _said(votes, bands)]).to_numpy()
    counts = pd.DataFrame({"row": rows, "said": said}).value_counts().unstack(fill_value=0)
    colours = outcomes.verdict_colours(run) | bands.colours | outcomes.UNDECIDED
    bars = [
        go.Bar(
            name=plain(name),
            x=counts[name] / counts.sum(axis=1),
            y=counts.index,
            customdata=counts[name],
            orientation="h",
            marker_color=colour,
            hovertemplate="%{fullData.name}: %{customdata:,} (%{x:.1%})<extra></extra>",
        )
        for name, colour in (colours | {"skipped": GRID}).items()
        if name in counts
    ]
    title = "Verdicts by juror" if run.question.verdicts else "Scores by juror"
    figure = new_figure(title, bars, rows=len(seats) + 1, legend=True).update_layout(
        barmode="stack"
    )
    figure.update_xaxes(tickformat=".0%", range=[0, 1])
    return figure.update_yaxes(named_rows(["The jury", *seats]))


def _said(rows: pd.DataFrame, bands: outcomes.Bands, prefix: str = "") -> pd.Series[Any]:
    """Each row's verdict or range of scores; where it has no score, its status."""
    scores, verdicts = rows[f"{prefix}score"], rows[f"{prefix}verdict"]
    said = verdicts.where(verdicts.notna(), bands.of(scores))
    return said.where(scores.notna(), rows[f"{prefix}status"].replace({"timed_out": "failed"}))


@plot.register
def plot_suite(suite: Suite) -> go.Figure:
    figure = _with_intervals("Pass rate by jury", suite.table, "jury", "pass_rate")
    return figure.update_xaxes(tickformat=".0%", range=[0, 1.02])


@plot.register
def plot_ranking(ranking: Ranking) -> go.Figure:
    return _with_intervals("Ratings, best first", ranking.table, "variant", "rating")


@plot.register
def plot_calibration(calibration: Calibration) -> go.Figure:
    return plot_against_cost(calibration.against_cost, "people", calibration.measure)


plot.register(plot_agreement)


def _with_intervals(title: str, table: pd.DataFrame, name: str, figure: str) -> go.Figure:
    """A dot for each row's `figure`, on a line that spans its 95% interval."""
    values, low, high = (table[figure + end].astype(float) for end in ("", "_low", "_high"))
    dots = go.Scatter(
        x=values,
        mode="markers",
        marker={"color": GOOD, "size": 10},
        error_x={"array": high - values, "arrayminus": values - low, "color": INK},
        hovertemplate="%{x}<extra></extra>",
    )
    drawn = new_figure(title, [dots], rows=len(table))
    drawn.update_xaxes(title="Lines are 95% intervals", zeroline=False)
    return drawn.update_yaxes(named_rows(table[name]))
