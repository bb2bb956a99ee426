import os
import subprocess
import sys

import pytest
from pydantic import BaseModel
from trulens.core.feedback.endpoint import Endpoint
from trulens.feedback import GroundTruthAgreement
from trulens.feedback.llm_provider import LLMProvider
from trulens.providers.litellm import LiteLLM

from tests.loopback import Reply
from trulens_jury import Jury


@pytest.mark.parametrize("method", ["relevance", "relevance_with_cot_reasons"])
@pytest.mark.parametrize(
    "reply",
    ["I can't rate this on a scale of 0 to 3.", "Fine.", "", '{"criteria": "x", "score": 3', "7"],
)
def test_a_reply_without_a_score_fails_the_vote_and_buys_no_second(server, provider, method, reply):
    server.default = reply
    [vote] = Jury([provider()], method).decide("q", "r").votes
    assert (vote.status, vote.score, server.count()) == ("failed", None, 1)


def test_a_refusal_in_comprehensiveness_is_not_a_zero(server, provider):
    server.script(provider.wire_name, "Key Point 1: Paris", "I can't rate this from 0 to 3.")
    jury = Jury([provider()], "comprehensiveness_with_cot_reasons")
    assert jury.decide("source", "summary").status == "failed"


def test_free_text_is_kept_as_the_reasoning(server, provider):
    server.default = "It names the city.\nScore: 3"
    [vote] = Jury([provider()], "relevance_with_cot_reasons").decide("q", "r").votes
    assert (vote.score, vote.reason) == (1.0, "It names the city.\nScore: 3")


def test_cost_is_the_list_price_and_a_failed_vote_is_not_charged(server):
    server.script("gpt-4o", "No.")
    jury = Jury(
        [server.litellm("openai/gpt-4o-mini"), server.litellm("openai/gpt-4o")], "relevance"
    )
    decision = jury.decide("q", "r")
    # 100 tokens in and 20 out, at $0.15 and $0.60 a million; for gpt-4o, $2.50 and $10.
    assert [vote.cost_usd for vote in decision.votes] == pytest.approx([0.000027, 0.00045])
    assert (decision.cost_usd, decision.cost_is_partial) == (pytest.approx(0.000027), False)


@pytest.mark.parametrize("model", ["openai/home-made", "hosted_vllm/home-made"])
def test_a_model_with_no_list_price_has_an_unknown_cost(server, model):
    decision = Jury([server.litellm(model), server.litellm()], "relevance").decide("q", "r")
    assert (decision.votes[0].tokens, decision.votes[0].cost_usd) == (120, None)
    assert decision.cost_is_partial and decision.cost_usd > 0


def test_a_missing_key_names_its_variable(server, monkeypatch):
    for variable, model in [("ANTHROPIC_API_KEY", "anthropic/m"), ("OPENAI_API_KEY", "openai/m")]:
        monkeypatch.delenv(variable, raising=False)
        [vote] = Jury([server.litellm(model, api_key="")], "relevance").decide("q", "r").votes
        assert f"Set {variable}" in vote.error


def test_the_users_provider_is_left_as_it_was(server, provider):
    judge = provider()
    before = (type(judge), dict(vars(judge)), dict(vars(judge.endpoint)))
    capabilities = dict(judge._get_capabilities())
    server.script(provider.wire_name, Reply(status=429, headers={"Retry-After": "0"}), "3")
    Jury([judge], "relevance")("q", "r")
    assert (type(judge), vars(judge), vars(judge.endpoint)) == before
    assert judge._get_capabilities() == capabilities
    server.script(provider.wire_name, '{"score": 3}')
    assert judge.relevance("q", "r") == 1.0


class HomeMade(LLMProvider):
    reply: str = "3"
    calls: int = 0

    def __init__(self):
        super().__init__(model_engine="home-made", endpoint=Endpoint(name="home"))

    def _create_chat_completion(self, prompt=None, messages=None, **kwargs):
        self.calls += 1
        if self.calls == 1:
            raise ConnectionResetError
        return self.reply


def test_any_other_provider_is_retried_and_read_as_strictly():
    judge = HomeMade()
    jury = Jury([judge], "relevance_with_cot_reasons")
    assert (jury("q", "r")[0], judge.calls) == (1.0, 2)
    judge.reply = "I can't rate this on a scale of 0 to 3."
    assert (jury.decide("q", "r").status, judge.calls) == ("failed", 3)


def test_a_subclass_with_its_own_method_and_schema_works(server):
    openai = pytest.importorskip("trulens.providers.openai")

    class Tone(BaseModel):
        warmth: float

    class Mine(openai.OpenAI):
        def warmth(self, text):
            return self._create_chat_completion(prompt=text, response_format=Tone).warmth

    server.default = '{"warmth": 0.25}'
    [vote] = Jury([Mine(base_url=server.url, api_key="unused")], "warmth").decide("t").votes
    assert (vote.score, vote.tokens) == (0.25, 120)


def test_a_reasoning_model_gets_an_effort_and_no_temperature(server):
    pytest.importorskip("trulens.providers.openai")
    Jury([server.openai("gpt-5-mini")], "relevance")("q", "r")
    [request] = server.requests
    assert request.body["reasoning"] == {"effort": "medium"} and "temperature" not in request.body


def test_one_jurors_key_is_hidden_in_what_another_says(server):
    key = "0f9e8d7c6b5a49382716"

    def fails(prompt, response):
        raise ValueError(f"{key} was refused")

    def echoes(prompt, response):
        return 1.0, {"reason": f"Asked with {key}."}

    decision = Jury([server.litellm(api_key=key), fails, echoes], "relevance").decide("q", "r")
    assert key not in decision.reason + repr(decision)
    assert decision.reason.count("[hidden]") == 2


def test_loading_litellm_does_not_come_out_of_a_votes_time(server):
    program = "from trulens_jury import Jury; Jury(['gpt-4o'], 'relevance', timeout=2)(*'qr')"
    subprocess.run([sys.executable, "-c", program], check=True, env=os.environ | server.env())
    assert server.count() == 1


def test_a_subclass_that_wraps_the_request_keeps_the_jurys_transport(server):
    class Prefixed(LiteLLM):
        def _create_chat_completion(self, prompt=None, messages=None, **kwargs):
            messages = [{"role": "system", "content": "Be strict."}, *messages]
            return super()._create_chat_completion(messages=messages, **kwargs)

    judge = Prefixed("openai/gpt-4o", api_base=server.url, api_key="unused")
    server.script("gpt-4o", Reply(status=503, headers={"Retry-After": "0"}), "3")
    [vote] = Jury([judge], "relevance").decide("q", "r").votes
    assert (vote.score, vote.tokens, server.count()) == (1.0, 120, 2)
    assert server.requests[-1].text.count("Be strict.") == 1


@pytest.mark.parametrize(
    ("reply", "score", "cause"),
    [("8", 0.8, None), ("I can't rate this from 0 to 10.", None, "refused")],
)
def test_ground_truth_agreement_goes_through_the_transport_and_the_reader(
    server, reply, score, cause
):
    judge = server.litellm()
    truth = GroundTruthAgreement([{"query": "q", "expected_response": "Paris"}], provider=judge)
    server.script("gpt-4o-mini", Reply(status=429, headers={"Retry-After": "0"}), reply)
    for jury in (Jury([truth], "agreement_measure"), Jury([truth.agreement_measure])):
        [vote] = jury.decide("q", "It is Paris.").votes
        assert (vote.score, vote.cause, vote.tokens) == (score, cause, 120)
    assert truth.provider is judge


def test_no_library_is_patched(server):
    import httpcore
    import litellm
    from trulens.feedback import generated, llm_provider

    def state():
        spaces = (httpcore.ConnectionPool, litellm.utils.executor, llm_provider, generated)
        functions = [v for space in spaces for v in vars(space).values() if callable(v)]
        return [getattr(each, "__module__", None) or "" for each in (*functions, *sys.meta_path)]

    method = "groundedness_measure_with_cot_reasons"
    assert Jury([server.litellm(), lambda source, statement: 1], method)("s", "It is.")[0] > 0
    assert not [module for module in state() if module.startswith("trulens_jury")]
