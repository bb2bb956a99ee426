"""Pins the private names of TruLens that the package relies on."""

import inspect
import threading

import pytest
from opentelemetry import baggage, context
from trulens.core import TruSession
from trulens.core.feedback.endpoint import Endpoint
from trulens.core.sampling import SamplingController
from trulens.feedback.llm_provider import LLMProvider

from trulens_jury import Jury
from trulens_jury.calls import threads
from trulens_jury.integration import private


def test_the_plain_thread_classes_are_found_beneath_trulens_patches():
    assert threading.Thread.__module__.startswith("trulens.")
    assert threads.PlainThread.__module__ == "threading"


def test_the_methods_that_the_adapter_replaces_exist(server):
    for provider in server.providers():
        assert callable(getattr(provider, private.COMPLETE))
        assert callable(getattr(provider, private.ASSESS_KEY_POINTS))
        assert callable(getattr(provider, private.ASSESS_AGREEMENT))
        assert hasattr(provider, "_moderation") == (type(provider).__name__ == "OpenAI")


def test_no_method_gives_a_judges_reply_to_eval():
    methods = filter(inspect.isfunction, vars(LLMProvider).values())
    callers = [method.__name__ for method in methods if "eval" in method.__code__.co_names]
    assert callers == []


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (LLMProvider, "_is_reasoning_model"),
        (LLMProvider, "_get_capabilities"),
        (LLMProvider, "_remove_trivial_statements"),
        (LLMProvider, "_determine_output_space"),
    ],
)
@pytest.mark.filterwarnings("ignore:A private name")
def test_a_name_that_has_moved_does_not_cost_the_vote(provider, monkeypatch, owner, name):
    judge = provider()
    monkeypatch.delattr(owner, name)
    decision = Jury([judge], "groundedness_measure_with_cot_reasons").decide("s", "It is so.")
    assert decision.status == "decided", decision.votes[0].error


def test_a_name_that_has_moved_is_warned_of(server, monkeypatch):
    monkeypatch.delattr(LLMProvider, "_is_reasoning_model")
    with pytest.warns(UserWarning, match="reasoning models are asked like any other"):
        assert not private.is_reasoning_model(server.litellm("openai/o3"))


def test_what_is_read_from_a_provider(server):
    assert private.chosen_rpm(server.litellm()) is None
    assert private.chosen_rpm(server.litellm(rpm=100)) == 100
    assert private.is_reasoning_model(server.litellm("openai/o3"))
    assert private.keywords_read_by(server.litellm().relevance) == {"custom_instructions"}
    provider = server.litellm("openai/pinned")
    provider._set_capabilities({"responses_api": False})
    assert private.lacks(provider, "responses_api")


def test_uncounted_hides_both_cost_trackers():
    def trackers():
        return bool(Endpoint._context_endpoints.get()), baggage.get_baggage("__trulens_recording__")

    def inside_a_metric():
        with private.uncounted():
            hidden = trackers()
        return hidden, trackers()

    token = context.attach(baggage.set_baggage("__trulens_recording__", True))
    seen, _ = Endpoint.track_all_costs(inside_a_metric)
    context.detach(token)
    assert seen == ((False, None), (True, True))


def test_the_sampling_budget_can_be_reached():
    assert "_sampling_controller" in TruSession.__private_attributes__
    assert callable(SamplingController.record_cost)
