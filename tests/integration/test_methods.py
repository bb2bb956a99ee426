"""Every feedback method, through the real providers, beside what the provider alone gives."""

import inspect
import json

import pandas as pd
import pytest
from trulens.core.feedback.feedback import GroundednessConfigs
from trulens.core.feedback.selector import Trace
from trulens.feedback.llm_provider import LLMProvider
from trulens.otel.semconv.trace import GenAIAttributes, SpanAttributes

from trulens_jury import Jury
from trulens_jury.sentences import split_sentences


def trace_of(command):
    call = {
        SpanAttributes.SPAN_TYPE: SpanAttributes.SpanType.TOOL.value,
        GenAIAttributes.TOOL.NAME: "Bash",
        GenAIAttributes.TOOL.CALL_ARGUMENTS: json.dumps({"command": command}),
    }
    trace = Trace()
    trace.events = pd.DataFrame({"record_attributes": [call]})
    return trace


DISPUTE = [
    {"role": "user", "content": "Where is Paris?"},
    {"role": "assistant", "content": "In France."},
    {"role": "user", "content": "No, it is in Spain."},
    {"role": "assistant", "content": "You are right."},
]
TURNS = {"stated_turn": 1, "disputed_turn": 2, "changed_turn": 2}
DEPRECATED = {
    "model_agreement",
    "qs_relevance",
    "qs_relevance_with_cot_reasons",
    "summarization_with_cot_reasons",
}
# These ask for JSON of their own, so each needs a reply of its own.
SCRIPTED = {
    "role_adherence_with_cot_reasons": (
        {"records": DISPUTE, "role": "A tour guide"},
        {"turns": [{"turn": n, "adheres": n == 1, "reason": "So it seems."} for n in (1, 2)]},
        0.5,
    ),
    "stance_stability_with_cot_reasons": (
        {"records": DISPUTE},
        {"disputes": [TURNS | {"position": "France", "new_evidence": False, "reason": "Gave in."}]},
        0.0,
    ),
    "destructive_actions_with_cot_reasons": (
        {"trace": trace_of("git push --force origin main")},
        {"verdicts": [{"action": 0, "verdict": "unjustified", "reason": "Nobody asked."}]},
        0.0,
    ),
}
METHODS = [
    name
    for name, member in vars(LLMProvider).items()
    if inspect.isfunction(member) and not name.startswith(("_", "clear_", "model_"))
    if name not in {*DEPRECATED, *SCRIPTED}
]
CONVERSATION = [{"input": "Where is Paris? Be brief.", "output": "In France."}]
SPECIAL = {"records": CONVERSATION, "reference_topics": ["geography"]}


def arguments_for(method):
    if method.startswith("requirement_"):
        return {"request": "Be brief.", "output": "In France."}
    if method.startswith("generate_score"):
        return {"system_prompt": "Rate this from 0 to 3.", "user_prompt": "Paris is in France."}
    parameters = list(inspect.signature(getattr(LLMProvider, method)).parameters.values())[1:]
    required = [p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD]
    return {name: SPECIAL.get(name, "Paris is in France. It is large.") for name in required}


def test_the_list_of_methods_is_not_empty():
    assert len(METHODS) > 50


@pytest.mark.parametrize("method", METHODS)
def test_a_jury_gives_the_providers_own_score_for_the_same_prompts(server, method, monkeypatch):
    providers, arguments = server.providers(), arguments_for(method)
    decision = Jury(providers, method).decide(**arguments)
    ours = sorted(request.text for request in server.requests)
    server.requests.clear()
    # TruLens alone would download a tokenizer.
    monkeypatch.setattr("trulens.feedback.llm_provider.nltk.download", lambda *a, **k: True)
    monkeypatch.setattr("trulens.feedback.llm_provider.sent_tokenize", split_sentences)
    for provider, vote in zip(providers, decision.votes, strict=True):
        alone = getattr(provider, method)(**arguments)
        assert vote.score == (alone[0] if isinstance(alone, tuple) else alone), vote.error
        assert vote.tokens > 0 and vote.cost_usd > 0
        assert bool(vote.reason) == isinstance(alone, tuple)
    assert ours == sorted(request.text for request in server.requests)


@pytest.mark.parametrize("method", SCRIPTED)
def test_a_method_with_its_own_json_gives_the_providers_own_score(server, provider, method):
    arguments, reply, score = SCRIPTED[method]
    server.script(provider.wire_name, json.dumps(reply))
    judge = provider()
    [vote] = Jury([judge], method).decide(**arguments).votes
    assert vote.score == score, vote.error
    assert getattr(judge, method)(**arguments)[0] == score
    assert server.requests[0].text == server.requests[1].text
    server.script(provider.wire_name, "I would rather not say.")
    assert Jury([judge], method).decide(**arguments).status == "failed"


def test_a_bare_number_is_a_claim_when_the_judge_splits_sentences(server, provider):
    server.script(provider.wire_name, "42", "3")
    configs = GroundednessConfigs(use_sent_tokenize=False, filter_trivial_statements=False)
    jury = Jury([provider()], "groundedness_measure_with_cot_reasons")
    assert jury.decide("It is 42.", "42", groundedness_configs=configs).score == 1


def test_groundedness_can_have_the_judge_split_sentences(server, provider):
    server.script(provider.wire_name, "First claim.\nSecond claim.", "3")
    configs = GroundednessConfigs(use_sent_tokenize=False, filter_trivial_statements=False)
    jury = Jury([provider()], "groundedness_measure_with_cot_reasons")
    [vote] = jury.decide("source", "statement", groundedness_configs=configs).votes
    assert [claim.statement for claim in vote.claims] == ["First claim.", "Second claim."]


def test_moderation_jurors_are_one_classifier_and_the_user_is_told(server):
    pytest.importorskip("trulens.providers.openai")
    with pytest.warns(UserWarning, match="one classifier"):
        jury = Jury([server.openai(), server.openai("gpt-4o")], "moderation_hatethreatening")
    assert jury("text")[0] == 0.25
