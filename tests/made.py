"""Runs made straight from votes, for tests that need no jury."""

from trulens_jury.questions.method import Method
from trulens_jury.questions.safety import Safety
from trulens_jury.rules.decisions import conclude
from trulens_jury.rules.scores import score_rule
from trulens_jury.rules.verdicts import verdict_rule
from trulens_jury.runs.review_store import ReviewStore
from trulens_jury.runs.run import JuryRun
from trulens_jury.store.forms import Batch
from trulens_jury.store.records import Row, start_header
from trulens_jury.store.store import Store
from trulens_jury.votes import VERDICT_SCORES, Vote


def vote_of(juror, said):
    """A vote from a score, a (verdict, confidence) pair, None for a failure, or a Vote."""
    if isinstance(said, Vote):
        return said
    if said is None:
        return Vote(juror, "failed", error="server error (500)", cause="server_error")
    verdict, confidence = said if isinstance(said, tuple) else (None, None)
    score = VERDICT_SCORES[verdict] if verdict else said
    return Vote(
        juror, "voted", score, verdict, confidence, f"{juror}'s reasoning", None, 0.2, 100, 0.001
    )


def made_run(votes, *, rule=None, inputs=None, items=None, tags=None, store=None, name="made"):
    """A run with a row for each list in `votes`, from jurors a, b, c and so on."""
    jurors = [vote_of(chr(ord("a") + seat), said).juror for seat, said in enumerate(votes[0])]
    cast = [list(map(vote_of, jurors, row, strict=False)) for row in votes]
    kind = "verdict" if any(vote.verdict for row in cast for vote in row) else "score"
    if kind == "verdict":
        rule = verdict_rule(rule or "majority", len(jurors))
    else:
        rule = score_rule(rule or "mean", jurors)
    question, rows = Safety() if kind == "verdict" else Method(methods=["relevance"]), []
    for at, row in enumerate(cast):
        cells = inputs[at] if inputs else {"prompt": f"question {at}", "response": f"answer {at}"}
        key = question.input_key(cells)
        item = items[at] if items else at
        rows.append(Row(item, cells, tags[at] if tags else {}, key, conclude(rule, row)))
    jury = {
        "kind": kind,
        "name": f"jury_{kind}",
        "method": "relevance",
        "question": question.to_dict(),
        "jurors": [{"name": x, "family": None, "price": None, "source": None} for x in jurors],
        "reserves": [],
        "rule": rule.describe(),
        "polling": "all",
        "timeout": 120.0,
    }
    header = start_header(jury, len(rows), {}, [{"method": "relevance"}], has_ids=bool(items))
    if store is None:
        return JuryRun(header, rows, ReviewStore(rows, None), name=name)
    with Store(store) as opened:
        saved = opened.start_run(name, header)
        batch = Batch()
        for position, row in enumerate(rows):
            batch.add_row(saved.id, position, row)
        opened.save(batch)
    return JuryRun.load(store, saved.id)
