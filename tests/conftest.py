import os
import random
import signal
from functools import partial
from types import SimpleNamespace

import pytest
from hypothesis import settings

from benchmarks.table import SHARED_DATA
from tests.loopback import Loopback

pytest_plugins = ["tests.pages", "tests.stores"]

# Otherwise LiteLLM fetches these lists from GitHub.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")

# A background job ignores Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seeded_audit_samples(monkeypatch):
    seeded = random.Random(0)
    monkeypatch.setattr(
        "trulens_jury.runs.review_store.random", SimpleNamespace(SystemRandom=lambda: seeded)
    )


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.exists():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def server():
    loopback = Loopback()
    yield loopback
    loopback.close()


@pytest.fixture(scope="session")
def session(tmp_path_factory):
    """TruLens allows one session a process."""
    from trulens.core import TruSession

    database = tmp_path_factory.mktemp("trulens") / "trulens.sqlite"
    return TruSession(database_url=f"sqlite:///{database}")


# The package of TruLens's provider, the server's method that makes one, and a model.
ROUTES = {
    "OpenAI": ("openai", "openai", "gpt-4o-mini"),
    "LiteLLM to OpenAI": ("litellm", "litellm", "openai/gpt-4o-mini"),
    "LiteLLM to Anthropic": ("litellm", "litellm", "anthropic/claude-sonnet-4-5"),
    "AzureOpenAI": ("openai", "azure", "gpt-4o-mini"),
    "Anthropic": ("anthropic", "anthropic", "claude-sonnet-4-5"),
    "Google": ("google", "google", "gemini-2.5-flash"),
    "Bedrock": ("bedrock", "bedrock", "amazon.nova-lite-v1:0"),
    "LiteLLM to Azure": ("litellm", "litellm", "azure/gpt-4o-mini"),
    "LiteLLM to Gemini": ("litellm", "litellm", "gemini/gemini-2.5-flash"),
    "LiteLLM to Bedrock": ("litellm", "litellm", "bedrock/amazon.nova-lite-v1:0"),
}


def _maker(route, server):
    package, method, model = ROUTES[route]
    pytest.importorskip(f"trulens.providers.{package}")
    make = partial(getattr(server, method), model)
    make.wire_name = model.rpartition("/")[2]
    return make


@pytest.fixture(params=list(ROUTES)[:3])
def provider(request, server):
    """Makes a real provider of the commonest kinds in turn. `wire_name` is its model there."""
    return _maker(request.param, server)


@pytest.fixture(params=ROUTES)
def any_provider(request, server):
    """Like `provider`, for every route to a vendor."""
    return _maker(request.param, server)
