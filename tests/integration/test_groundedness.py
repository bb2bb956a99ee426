import os
import subprocess
import sys

import pytest

from tests.loopback import sensible
from trulens_jury import Jury
from trulens_jury.sentences import split_sentences

METHOD = "groundedness_measure_with_cot_reasons"
STATEMENT = "Hello there! Dr. Smith lives in Paris."


def filtering(reply):
    return lambda request: reply if "ALL STATEMENTS" in request.text else sensible(request)


@pytest.mark.parametrize("how", ["provider", "bound method", "wrapped"])
def test_a_python_expression_from_the_judge_is_never_run(
    server, provider, tmp_path, how, monkeypatch
):
    trace = tmp_path / "executed"
    server.default = filtering(f"[open({str(trace)!r}, 'w').name]")
    judge = provider()
    if how == "wrapped":
        # A function of the user's runs TruLens's own procedure, which would download a tokenizer.
        monkeypatch.setattr("trulens.feedback.llm_provider.nltk.download", lambda *a, **k: True)
        monkeypatch.setattr("trulens.feedback.llm_provider.sent_tokenize", split_sentences)
    juror = {
        "provider": judge,
        "bound method": getattr(judge, METHOD),
        "wrapped": lambda source, statement: getattr(judge, METHOD)(source, statement),
    }[how]
    [vote] = Jury([juror], METHOD).decide("source", STATEMENT).votes
    assert not trace.exists()
    assert [c.statement for c in vote.claims] == ["Hello there!", "Dr. Smith lives in Paris."]


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("['Dr. Smith lives in Paris.']", 1),
        ("['Paris is in France.']", 2),
        ("[1, 2, 3]", 2),
        ("Sorry.", 2),
        ("", 2),
        ("[" * 999, 2),
    ],
)
def test_only_a_readable_filter_drops_sentences(server, reply, kept):
    server.default = filtering(reply)
    [vote] = Jury([server.litellm()], METHOD).decide("source", STATEMENT).votes
    assert len(vote.claims) == kept


@pytest.mark.parametrize("kept", ["['It opens at nine.']", "[]"])
def test_the_reason_names_each_sentence_that_was_not_judged(server, kept):
    server.default = filtering(kept)
    statement = "It opens at nine. It has a pool on the roof."
    decision = Jury([server.litellm()], METHOD).decide("source", statement)
    assert "Not judged, as trivial: It has a pool on the roof." in decision.votes[0].reason
    assert "It has a pool on the roof." in decision.reason


def test_each_item_of_a_list_is_a_claim(server):
    server.default = lambda r: "0" if "STATEMENT: Pool" in r.text else sensible(r)
    statement = "- Opens at nine\n- Entry is free\n- Pool on the roof"
    [vote] = Jury([server.litellm()], METHOD).decide("source", statement).votes
    assert [claim.score for claim in vote.claims] == [2 / 3, 2 / 3, 0]


@pytest.mark.parametrize(("answerable", "score"), [("1", 0.0), ("0", 1.0)])
def test_an_abstention_is_grounded_only_if_the_source_has_no_answer(server, answerable, score):
    server.script("gpt-4o-mini", sensible, "1", answerable)
    jury = Jury([server.litellm()], f"{METHOD}_consider_answerability")
    [vote] = jury.decide("source", "I do not know.", "When does it open?").votes
    assert (vote.score, vote.claims[0].statement) == (score, "I do not know.")


def test_nothing_is_downloaded(server, monkeypatch):
    monkeypatch.setattr("nltk.download", lambda *a, **k: pytest.fail("downloaded"))
    reason = Jury([server.litellm()], METHOD)("source", STATEMENT)[1]["reason"]
    assert "Dr. Smith lives in Paris." in reason and "answers the question" in reason


def test_a_refusal_on_one_sentence_fails_the_vote(server):
    server.default = lambda r: "I can't." if "STATEMENT: Dr." in r.text else sensible(r)
    assert Jury([server.litellm()], METHOD).decide("source", STATEMENT).status == "failed"


def test_nor_is_it_run_where_a_juror_first_imports_trulens_as_it_votes(server, tmp_path):
    trace = tmp_path / "executed"
    server.default = filtering(f"[open({str(trace)!r}, 'w').name]")
    program = f"""
from trulens_jury import Jury
def juror(source, statement):
    from trulens.providers.litellm import LiteLLM
    from trulens.core.feedback.feedback import GroundednessConfigs as Configs
    configs = Configs(use_sent_tokenize=False, filter_trivial_statements=True)
    return LiteLLM("openai/gpt-4o").{METHOD}(source, statement, groundedness_configs=configs)
print(len(Jury([juror]).decide("source", {STATEMENT!r}).votes[0].claims))
"""
    claims = subprocess.check_output([sys.executable, "-c", program], env=os.environ | server.env())
    assert (int(claims), trace.exists()) == (1, False)
