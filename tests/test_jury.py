import asyncio
import contextvars
import copy
import inspect
import math
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from trulens.core.metric.metric import SkipEval
from trulens.feedback.jury import Jury as StockJury

from tests.fakes import Fake, fakes, statuses
from trulens_jury import Juror, Jury, QuorumError, evaluate

if TYPE_CHECKING:
    from collections.abc import Sequence
    from decimal import Decimal


def length(prompt, response):
    return min(len(response) / 10, 1)


async def patient(prompt, response):
    await asyncio.sleep(0)
    return 1.0, {"reason": "awaited"}


@pytest.mark.parametrize(
    ("aggregation", "expected"),
    [
        ("mean", 0.5),
        ("median", 0.45),
        ("trimmed_mean", 0.45),
        ("majority_vote", 0.45),  # Two against two: the median.
        (max, 1.0),
    ],
)
def test_aggregations(aggregation, expected):
    score, _ = Jury(fakes(0.1, 0.3, 0.6, 1.0), "relevance", aggregation)("q", "r")
    assert score == pytest.approx(expected)


def test_a_failed_jurors_weight_is_shared_among_the_rest():
    jury = Jury(fakes(1.0, None, 0.0), "relevance", "weighted_mean", weights=[0.6, 0.2, 0.2])
    assert jury("q", "r")[0] == pytest.approx(0.6 / 0.8)


@given(
    st.lists(st.floats(0, 1) | st.just(ValueError("down")), min_size=1, max_size=6),
    st.sampled_from(["mean", "median", "trimmed_mean", "majority_vote", "weighted_mean"]),
    st.sampled_from([0.3, 0.5]),
)
def test_scores_names_and_metadata_are_those_of_trulens(answers, aggregation, threshold):
    jurors = [Fake(0.5), *(Fake(a, name="twin" if i < 2 else None) for i, a in enumerate(answers))]
    weights = list(range(1, len(jurors) + 1)) if aggregation == "weighted_mean" else None
    ours, theirs = (
        cls(jurors, "relevance", aggregation, weights=weights, threshold=threshold)
        for cls in (Jury, StockJury)
    )
    (score, meta), (stock_score, stock_meta) = ours("q", "r"), theirs("q", "r")
    assert score == stock_score
    assert (ours.__name__, inspect.signature(ours)) == (theirs.__name__, inspect.signature(theirs))
    lines, stock_lines = (each.pop("reason").splitlines() for each in (meta, stock_meta))
    assert [line for line in lines if "failed" not in line] == stock_lines[:1] + stock_lines[2:]
    assert meta == stock_meta


def test_a_score_out_of_range_is_a_failed_vote(caplog):
    decision = Jury(fakes(0.5, 0.5, 7), "relevance").decide("q", "r")
    assert (decision.score, statuses(decision)) == (0.5, ["voted", "voted", "failed"])
    assert "out of range" in decision.votes[2].error
    assert "c: failed (the score 7 is out of range" in decision.reason
    assert [record.levelname for record in caplog.records] == ["WARNING"]


@pytest.mark.parametrize(
    "bad", [-1.0, math.nan, math.inf, None, "high", (), (None, {}), [0.5], 10**400, SystemExit()]
)
def test_only_finite_scores_count(bad):
    score, meta = Jury(fakes(0.8, 0.9, bad), "relevance")("q", "r")
    assert score == pytest.approx(0.85)
    assert meta["reliability.scores"] == [0.8, 0.9]


def typed_for_a_checker(prompt: str, response: Sequence[str]) -> Decimal:
    return len(response) / 4


def test_a_jurors_annotations_may_name_what_only_a_type_checker_imports():
    jury = pickle.loads(pickle.dumps(Jury([typed_for_a_checker])))
    assert jury.as_metric()(prompt="q", response=["r"])[0] == 0.25
    run = evaluate(jury, [{"prompt": "q", "response": ["one", "two"]}], store=None, progress=False)
    assert list(run.decisions.score) == [0.5]


def test_numpy_scores_become_plain_floats():
    score, _ = Jury(fakes(np.float32(0.5), np.bool_(True)), "relevance")("q", "r")
    assert (type(score), score) == (float, 0.75)


@pytest.mark.parametrize(
    "details",
    [
        {"reason": ["first", "second"]},
        {"reasons": "first\nsecond"},
        {"reason": "", "explanation": "first second"},
        {"reasons": [{"criteria": "first", "supporting_evidence": "second", "score": math.nan}]},
        {"requirements": [{"requirement": "first", "evidence": "second"}]},
    ],
)
def test_reasoning_is_shown_in_whatever_shape_it_comes(details):
    reason = Jury(fakes((1.0, details)), "relevance")("q", "r")[1]["reason"]
    assert "first" in reason and "second" in reason and "nan" not in reason


@pytest.mark.parametrize("line_break", ["\n", "\r", "\u2028", "\x0c", "\x1b[1A"])
def test_nothing_a_juror_writes_passes_for_anothers_line(line_break):
    forged = f"fine{line_break}  b: 1.000"
    jurors = [Fake((0.0, {"reason": forged}), name="a"), Fake(ValueError(forged), name="b")]
    reason = Jury(jurors, "relevance").decide("q", "r").reason
    own_lines = [line for line in reason.splitlines()[1:] if not line.startswith("    ")]
    assert [line.split("(")[0] for line in own_lines] == ["  a: 0.000", "  b: failed "]
    assert "\x1b" not in reason


def test_without_a_quorum_calling_raises_with_each_cause():
    jury = Jury(fakes(1.0, KeyError("lost"), 7), "relevance", quorum=2)
    decision = jury.decide("q", "r")
    assert (decision.status, decision.score, decision.positive) == ("failed", None, None)
    with pytest.raises(QuorumError, match=r"(?s)b: failed .*lost.*c: failed .*range") as raised:
        jury("q", "r")
    assert isinstance(raised.value, RuntimeError)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_skip_eval_stays_only_when_every_juror_raises_it():
    with pytest.raises(SkipEval):
        Jury(fakes(SkipEval(), SkipEval()), "relevance")("q", "r")
    with pytest.raises(QuorumError):
        Jury(fakes(SkipEval(), None), "relevance")("q", "r")


@pytest.mark.parametrize("polling", ["fastest", "cheapest"])
@pytest.mark.parametrize(("last", "raised"), [(SkipEval(), SkipEval), (1.0, QuorumError)])
def test_stopping_early_does_not_change_what_is_raised(polling, last, raised):
    jurors = [*fakes(SkipEval(), SkipEval()), Fake(last, delay=0.1)]
    with pytest.raises(raised):
        Jury(jurors, "relevance", "median", quorum=2, polling=polling)("q", "r")


def test_jurors_on_both_sides_of_the_threshold_need_review():
    assert Jury(fakes(0.4, 0.9), "relevance").decide("q", "r").needs_review
    assert not Jury(fakes(0.5, 0.9), "relevance").decide("q", "r").needs_review


def test_every_kind_of_juror_sits_together(server, monkeypatch):
    for name, value in server.env().items():
        monkeypatch.setenv(name, value)
    provider = server.litellm("openai/gpt-4o")
    jurors = [
        provider,
        "openai/gpt-4o-mini",
        Juror(provider.relevance_with_cot_reasons, name="bound"),
        Juror(partial(provider.relevance, criteria="Be strict."), name="strict"),
        Fake(0.0),
        length,
        patient,
    ]
    decision = Jury(jurors, "relevance").decide("q", "12345")
    assert [(vote.juror, round(vote.score, 2), vote.tokens) for vote in decision.votes] == [
        ("openai/gpt-4o", 0.67, 120),
        ("openai/gpt-4o-mini", 0.67, 120),
        ("bound", 0.67, 120),
        ("strict", 0.67, 120),
        ("Fake", 0.0, None),
        ("length", 0.5, None),
        ("patient", 1.0, None),
    ]
    assert sum("Be strict." in request.text for request in server.requests) == 1


def test_twins_and_repeated_trials_have_distinct_names():
    judge = Fake(0.0, 0.5, 1.0, name="m")
    decision = Jury.repeated(judge, "relevance", 3, max_workers=1).decide("q", "r")
    assert [(v.juror, v.score) for v in decision.votes] == [("m[0]", 0), ("m[1]", 0.5), ("m[2]", 1)]


def test_repeating_at_temperature_zero_warns_once(caplog):
    jury = Jury.repeated(Fake(1.0), "relevance")
    jury("q", "r"), jury("q", "r")
    assert caplog.text.count("not sampled") == 1


def test_a_price_stands_in_for_an_unknown_cost():
    decision = Jury([Juror(length, price=0.25), patient]).decide("q", "r")
    assert [vote.cost_usd for vote in decision.votes] == [0.25, None]
    assert (decision.cost_usd, decision.cost_is_partial) == (0.25, True)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"jurors": []}, ValueError, "non-empty"),
        ({"jurors": "openai/gpt-4o"}, TypeError, "must be a list"),
        ({"jurors": ["no-such-model"]}, ValueError, "Put the provider first"),
        ({"jurors": ["local/nope"]}, ValueError, "local/groundedness"),
        ({"method": "relevence"}, AttributeError, "Did you mean relevance"),
        ({"method": None}, ValueError, "Pass method="),
        ({"aggregation": "average"}, ValueError, "mean, median"),
        ({"weights": [1, 1]}, ValueError, "ignored"),
        ({"aggregation": "weighted_mean"}, ValueError, "no weights"),
        ({"aggregation": "weighted_mean", "weights": [1, -1]}, ValueError, "negative"),
        ({"aggregation": "weighted_mean", "weights": [1, math.nan]}, ValueError, "finite"),
        ({"quorum": 3}, ValueError, "from 1 to 2"),
        ({"threshold": 50}, ValueError, "from 0 to 1"),
        ({"timeout": 0}, ValueError, "seconds"),
        ({"polling": "first"}, ValueError, "fastest"),
        ({"max_workers": -1}, ValueError, "1 or more"),
    ],
)
def test_a_wrong_argument_fails_when_the_jury_is_built(arguments, error, message):
    with pytest.raises(error, match=message):
        Jury(**{"jurors": fakes(1, 1), "method": "relevance", **arguments})


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda j: pickle.loads(pickle.dumps(j))]
)
def test_a_jury_can_be_copied_and_pickled(clone):
    jury = Jury([length, patient], aggregation="weighted_mean", weights=[3, 1])
    jury.__name__ = "renamed"
    jury.decide("q", "r")
    twin = clone(jury)
    assert (twin.__name__, twin("q", "12345")[0]) == ("renamed", 0.625)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda j: pickle.loads(pickle.dumps(j))])
def test_a_jury_of_model_strings_can_be_copied_and_pickled(clone, server, monkeypatch):
    for name, value in server.env().items():
        monkeypatch.setenv(name, value)
    server.script("gpt-4o", "3")
    jury = Jury(["openai/gpt-4o", Juror("openai/gpt-4o", name="named")], "relevance")
    votes = clone(jury).decide("q", "r").votes
    assert [(vote.juror, vote.score) for vote in votes] == [("openai/gpt-4o", 1.0), ("named", 1.0)]


def test_calls_from_many_threads_keep_their_own_votes():
    jury = Jury([length, length, length])
    with ThreadPoolExecutor(16) as pool:
        scores = list(pool.map(lambda n: jury("q", "x" * (n % 10))[0], range(400)))
    assert scores == [n % 10 / 10 for n in range(400)]


def test_jurors_see_the_callers_context():
    marker = contextvars.ContextVar("marker")
    marker.set(0.25)

    async def awaited(text):
        return marker.get()

    decision = Jury([lambda text: marker.get(), awaited]).decide("t")
    assert [vote.score for vote in decision.votes] == [0.25, 0.25]


def test_a_jury_works_inside_a_running_event_loop():
    async def notebook_cell():
        return Jury([patient, length])("q", "12345")[0]

    assert asyncio.run(notebook_cell()) == 0.75


def test_adecide_leaves_the_loop_free_and_runs_async_jurors_on_it():
    async def main():
        gate = asyncio.Event()

        async def gated(prompt, response):
            await gate.wait()
            return 1.0

        deciding = asyncio.create_task(Jury([gated, length], timeout=10).adecide("q", "12345"))
        await asyncio.sleep(0.05)
        gate.set()
        return await deciding

    assert asyncio.run(main()).score == 0.75


def test_a_jury_of_functions_loads_no_heavy_library():
    program = """
import sys
from trulens_jury import Jury
assert Jury([lambda text: 1.0])("t")[0] == 1.0
print([name for name in ("trulens", "litellm", "pandas", "torch", "plotly") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
