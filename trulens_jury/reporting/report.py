"""A run as one HTML file that needs no network."""

import base64
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from markupsafe import Markup
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from trulens_jury.reporting import filters, run_tables, sections
from trulens_jury.reporting.entries import entries, folded
from trulens_jury.reporting.markup import TEMPLATES, asset, render
from trulens_jury.rules.reason import one_line
from trulens_jury.runs.run import JuryRun
from trulens_jury.runs.suite import Suite

# The browser holds one page of decisions at a time; all of them wait in the file, compressed.
_PAGE_ROWS = 500
_PAGE_CHARACTERS = 4_000_000
_HISTORY_ROWS = 2000


def write_report(judged: JuryRun | Suite, path: str | os.PathLike[str]) -> Path:
    """Write the report, and return its path. A file that is there is replaced only at the end."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise ValueError(
            f"A report is an HTML file, and {path} is not. Name one that ends in .html."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with draft.open("w", encoding="utf-8") as file:
            file.writelines(report_parts(judged))
        return draft.replace(path)


def report_parts(judged: JuryRun | Suite) -> Iterator[str]:
    runs = dict(judged) if isinstance(judged, Suite) else {"": judged}
    decisions = {name: run.decisions for name, run in runs.items()}
    pages = _paged(
        folded(entry._replace(jury=name))
        for name, run in runs.items()
        for entry in entries(run, decisions[name])
    )
    first_page = next(pages)
    return TEMPLATES.get_template("report.html").generate(
        name=one_line(judged.name),
        written=f"{datetime.now(UTC):%Y-%m-%d %H:%M}",
        version=version("trulens-jury"),
        sections=_suite_sections(judged) if isinstance(judged, Suite) else _sections(judged),
        filters=_filters(runs, decisions),
        total=sum(map(len, decisions.values())),
        first_page=first_page,
        packed_pages=_packed(chain([first_page], pages)),
        asset=asset,
        plotly=Markup(get_plotlyjs()),
    )


def _sections(run: JuryRun) -> dict[str, Iterable[Markup]]:
    return {
        "Outcomes": [sections.overview(run)],
        "Jurors": map(_as_html, sections.jurors(run)),
        "Panel, rule and question": [sections.panel_and_rule(run)],
        "Overrides": [render("table", run_tables.history(run, _HISTORY_ROWS))],
    }


def _suite_sections(suite: Suite) -> dict[str, Iterable[Markup]]:
    return {"All juries": [sections.suite_overview(suite)]} | {
        f"Jury: {one_line(name)}": chain(*_sections(run).values()) for name, run in suite.items()
    }


def _filters(
    runs: dict[str, JuryRun], decisions: dict[str, pd.DataFrame]
) -> dict[str, dict[str, list[int]]]:
    """For each list above the decisions, the positions that each of its options picks."""
    lists: dict[str, dict[str, list[int]]] = {}
    start = 0
    for name, run in runs.items():
        rows = decisions[name]
        split = {filters.JURORS_SPLIT: filters.jurors_split(run, rows)}
        picked = {"Show": filters.by_outcome(run, rows) | split}
        if name:
            picked["Jury"] = {name: np.ones(len(rows), bool)}
        for tag, texts in filters.by_tag(run, rows).items():
            picked[tag.capitalize()] = {
                text: (texts == text).to_numpy() for text in sorted(set(texts))
            }
        for label, options in picked.items():
            for option, is_picked in options.items():
                positions = lists.setdefault(one_line(label), {}).setdefault(one_line(option), [])
                positions += (start + np.flatnonzero(is_picked)).tolist()
        start += len(rows)
    return lists


def _as_html(block: sections.Block) -> Markup:
    if isinstance(block, Markup):
        return block
    return render("figure", to_json_plotly(block), block.layout.height)


def _paged(rows: Iterable[Markup]) -> Iterator[list[Markup]]:
    page: list[Markup] = []
    size = 0
    for row in rows:
        if len(page) == _PAGE_ROWS or size > _PAGE_CHARACTERS:
            yield page
            page, size = [], 0
        page.append(row)
        size += len(row)
    yield page


def _packed(pages: Iterable[list[Markup]]) -> Iterator[tuple[int, Markup]]:
    """Each page's length and compressed rows. zlib works on one while the next is rendered."""
    # No row holds a NUL: `render` spells it out.
    joined = ((len(page), "\0".join(page).encode()) for page in pages)
    with ThreadPoolExecutor(1) as pool:
        jobs = [(rows, pool.submit(zlib.compress, text, 1)) for rows, text in joined]
    return ((rows, Markup(base64.b64encode(job.result()).decode())) for rows, job in jobs)
