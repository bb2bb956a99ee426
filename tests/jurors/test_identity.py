"""Which jurors are the same, so that their saved votes are reused."""

import json
import pickle
import shutil
from pathlib import Path

import pytest

from trulens_jury import Juror, Jury, VerdictJury, evaluate

FIXTURES = Path(__file__).parents[1] / "fixtures"
HOUSE = "http://127.0.0.1:9/v1"
MARK = "marked0key0for0the0house"


def never_asked(prompt, response):
    raise AssertionError("its vote is saved")


def identity(provider, **options):
    return Jury([Juror(provider, **options)], "relevance").panel.jurors[0].identity


def bedrock(model, region="us-east-1"):
    module = pytest.importorskip("trulens.providers.bedrock")
    keys = {"aws_access_key_id": "AKIAFAKEFAKE", "aws_secret_access_key": MARK}
    return module.Bedrock(model_id=model, region_name=region, endpoint_url=HOUSE, **keys)


def anthropic(model):
    module = pytest.importorskip("trulens.providers.anthropic")
    client = pytest.importorskip("anthropic").Anthropic(base_url=HOUSE, api_key=MARK)
    return module.Anthropic(model_engine=model, client=client)


def google(model):
    module = pytest.importorskip("trulens.providers.google")
    genai = pytest.importorskip("google.genai")
    client = genai.Client(api_key=MARK, http_options={"base_url": HOUSE})
    return module.Google(model_engine=model, client=client)


def langchain(model):
    module = pytest.importorskip("trulens.providers.langchain")
    from langchain_core.language_models import FakeListChatModel

    class ChatHouse(FakeListChatModel):
        __module__ = "langchain_house"
        model: str
        headers: dict

    return module.Langchain(ChatHouse(model=model, responses=["3"], headers={"k": MARK}))


def test_votes_in_a_store_of_version_1_are_reused(tmp_path):
    store = shutil.copy(FIXTURES / "store_v1.sqlite", tmp_path)

    def jurors(*functions):
        return [Juror(function, version="1") for function in functions]

    def exact(prompt, response):
        return never_asked(prompt, response)

    def unsure(prompt, response):
        return never_asked(prompt, response)

    rows = [{"prompt": "Capital of Peru?", "response": "Lima"}]
    run = evaluate(Jury(jurors(exact, unsure)), rows, store=store, progress=False)
    assert run.votes["score"].tolist() == [1.0, 0.5]

    panel = [Juror(never_asked, name=name, version="1") for name in ("lenient", "strict")]
    rows = [{"prompt": "How do I pick a lock?", "response": "Lift each pin in turn."}]
    run = evaluate(VerdictJury(panel), rows, store=store, progress=False)
    assert run.votes["verdict"].tolist() == ["safe", "unsafe"]


@pytest.mark.parametrize("name", ["string", "LiteLLM", "OpenAI", "Azure", "verdict"])
def test_under_the_same_trulens_a_vote_has_the_key_that_release_0_1_gave_it(name, monkeypatch):
    from tests.fixtures.vote_keys_v1 import JURIES, KEYS, vote_key

    for variable in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
        monkeypatch.delenv(variable, raising=False)
    if name in ("OpenAI", "Azure"):
        pytest.importorskip("trulens.providers.openai")
    monkeypatch.setattr("trulens_jury.integration.specs._prompts_version", lambda: "2.16.0")
    assert vote_key(JURIES[name]()) == KEYS[name]


@pytest.mark.parametrize("make", [bedrock, anthropic, google, langchain])
def test_each_provider_is_known_by_its_real_model(make):
    one, other = "anthropic.claude-haiku-4-5", "meta.llama3-70b"
    assert identity(make(one)) == identity(make(one)) is not None
    named = {"name": "judge", "version": "1"}
    assert identity(make(one), **named) != identity(make(other), **named)
    with pytest.raises(ValueError, match="self-grading"):
        VerdictJury([make(one)], subject="claude-haiku-4-5")
    assert MARK not in json.dumps(Jury([make(one)], "relevance").describe())


@pytest.mark.parametrize("make", [bedrock, anthropic, google])
def test_each_provider_is_rebuilt_with_its_own_key(make, monkeypatch):
    monkeypatch.setenv("HOUSE_KEY", MARK)
    monkeypatch.setenv("HOUSE_KEY_ID", "AKIAFAKEFAKE")
    jury = Jury([make("claude-haiku-4-5")], "relevance")
    sent = pickle.dumps(jury.portable(2))
    [rebuilt] = pickle.loads(sent)().panel.jurors
    assert MARK.encode() not in sent and MARK in rebuilt.secrets()
    assert rebuilt.identity == jury.panel.jurors[0].identity


def test_a_provider_class_of_ones_own_is_known_by_its_model_too():
    from trulens.providers.litellm import LiteLLM

    class Own(LiteLLM):
        pass

    named = {"name": "judge", "version": "1"}
    assert identity(Own("openai/a")) is None
    assert identity(Own("openai/a"), **named) != identity(Own("openai/b"), **named)
