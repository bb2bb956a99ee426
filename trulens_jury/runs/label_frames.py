"""People's labels as DataFrames."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from trulens_jury.questions.base import Question
from trulens_jury.runs.frames import items_column, objects, tag_columns
from trulens_jury.runs.labels import Labelling
from trulens_jury.store.records import Label, Row

_JURY_SIDE = ["jury_passed", "jury_verdict", "jury_score"]


def history_frame(history: Sequence[Label], labelling: Labelling) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "item": items_column(each.item for each in history),
            "label": pd.Series([each.label for each in history]),
            "by": objects(each.by for each in history),
            "reason": objects(each.reason for each in history),
            "at": pd.to_datetime([each.at for each in history], utc=True),
            "blind": pd.Series([bool(each.blind) for each in history], dtype=bool),
            "passed": pd.Series([labelling.outcome(each).passed for each in history], dtype=bool),
            **_ratings(history),
        }
    )


def labels_frame(
    said: Sequence[tuple[Row, Label, bool]],
    labelling: Labelling,
    question: Question,
    example: Sequence[Row],
) -> pd.DataFrame:
    """`said` has each label with its row, and whether it is random. `example` shows the tags."""
    rows, labels = [row for row, _, _ in said], [label for _, label, _ in said]
    outcomes = list(map(labelling.outcome, labels))
    # One spelling for each person.
    names = {label.person: label.by.strip() for label in labels}
    columns = {
        "item": items_column(row.item for row in rows),
        "label": pd.Series([each.positive for each in outcomes], dtype=int),
        "random": pd.Series([is_random for _, _, is_random in said], dtype=bool),
        **tag_columns(rows, [name for row in example for name in row.tags if name == "group"]),
        "annotator": objects(names[label.person] for label in labels),
    }
    if question.verdicts:
        return pd.DataFrame(columns | {"verdict": objects(each.verdict for each in outcomes)})
    scores = pd.Series([each.score for each in outcomes], dtype=float)
    return pd.DataFrame(columns | {"score": scores} | _ratings(labels))


def disagreements_frame(
    said: Sequence[tuple[int, Label]], decisions: pd.DataFrame, labelling: Labelling
) -> pd.DataFrame:
    """Indexed by position. A jury that did not decide has no view to differ from."""
    unique = {(at, each.person, each.at): (at, each) for at, each in said}.values()
    labels = [label for _, label in unique]
    jury = decisions.iloc[[at for at, _ in unique]].reset_index(names="position")
    people = history_frame(labels, labelling).drop(columns=["item", "at"])
    table = pd.concat([jury[["item"]], people, jury[_JURY_SIDE]], axis=1)
    table = table.rename(columns={"by": "annotator"}).assign(jury_reason=jury["reason"])
    verdicts = objects(labelling.outcome(label).verdict for label in labels)
    differs = table["passed"] != jury["jury_passed"].fillna(False).astype(bool)
    differs |= verdicts.notna() & jury["jury_verdict"].notna() & (verdicts != jury["jury_verdict"])
    differs &= jury["jury_status"] == "decided"
    return table.set_axis(jury["position"].to_numpy())[differs.to_numpy()]


def _ratings(labels: Sequence[Label]) -> dict[str, pd.Series[Any]]:
    ratings = pd.Series([label.rating for label in labels], dtype=float)
    return {"rating": ratings} if ratings.notna().any() else {}
