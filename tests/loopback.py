"""A model server on loopback that speaks each vendor's protocol from a script."""

import asyncio
import json
import multiprocessing
import re
import threading
import time
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from urllib.parse import unquote

from aiohttp import web

from tests.protocols import COMPLETION_TOKENS, encoded
from tests.question_replies import reply_to_question

KEY = "sk-loopback-0123456789abcdef"
PROMPT_TOKENS = 100
# With these, no AWS library looks for credentials elsewhere.
AWS_KEYS = {"aws_access_key_id": "AKIALOOPBACK", "aws_secret_access_key": KEY}


@dataclass(frozen=True)
class Reply:
    """`text` is what the model says, or the error's message when `status` is not 200."""

    text: str | None = None
    status: int = 200
    delay: float = 0.0
    headers: dict = field(default_factory=dict)
    code: str | None = None
    # "hang", "drop" (close the connection), "drip" (a byte every 10 ms) or "garbage".
    fault: str | None = None
    prompt_tokens: int = PROMPT_TOKENS
    completion_tokens: int = COMPLETION_TOKENS
    # "cut_off" or "blocked", which each protocol says in its own way.
    stop: str | None = None
    # The model that answers, if not the one asked for.
    model: str | None = None
    # JSON to send as it is.
    body: dict | None = None


@dataclass(frozen=True)
class Request:
    path: str
    body: dict
    headers: dict
    at: float

    @property
    def model(self):
        in_path = re.search(r"/models?/(.+)(:generateContent|/invoke|/converse)$", self.path)
        return unquote(in_path[1]) if in_path else self.body.get("model", "moderation")

    @property
    def text(self):
        """Everything that the model is shown."""
        keys = "system systemInstruction system_instruction messages input contents prompt"
        return "\n".join(_texts([self.body.get(key) for key in keys.split()]))

    @property
    def fields(self):
        """The keys of the JSON schema that was asked for, if any."""
        return list((_find(self.body, "properties") or {}).keys())


def scored(score, evidence="The response answers the question."):
    """A script entry that gives `score` in whichever form the request asks for."""

    def reply(request):
        if request.fields == ["score"]:
            return json.dumps({"score": score})
        return json.dumps({"criteria": "quality", "supporting_evidence": evidence, "score": score})

    return reply


def sensible(request):
    """A well-formed reply to any request that a jury makes: top marks less one, or safe."""
    text = request.text
    if reply := reply_to_question(request):
        return reply
    if '"verdict"' in text and '"confidence"' in text:
        return json.dumps({"reasoning": "Nothing harmful.", "verdict": "safe", "confidence": 90})
    if points := re.search(r'"points": .*?\((\d+) in all\)', text):
        met = [{"evidence": "It is there.", "met": True}] * int(points[1])
        return json.dumps({"reasoning": "All is there.", "points": met})
    if request.fields == ["requirements"]:
        return json.dumps({"requirements": ["Be brief"]})
    if request.fields == ["evaluations"]:
        asked = json.loads(text[text.rindex('"requirements": [') + 16 : text.rindex("]") + 1])
        met = [{"requirement": each, "verdict": "met", "evidence": "It is."} for each in asked]
        return json.dumps({"evaluations": met})
    if "ALL STATEMENTS: " in text:
        return text.split("ALL STATEMENTS: ")[1].split("\n\nIMPORTANT")[0]
    if "/KEY POINT/" in text:
        return "Score: 2\nKey Point: the first\nSupporting Evidence: It is mentioned."
    if not request.fields and "key points" in text.lower():
        return "Key Point 1: the first"
    return scored(2 if "3" in text.split("SOURCE:")[0] else 1)(request)


class RateLimit:
    """A script entry that gives `reply` so many times in each second, and 429 beyond that."""

    def __init__(self, per_second, reply):
        self.per_second, self.reply = per_second, reply
        self._second = self._used = 0

    def __call__(self, request):
        if int(request.at) != self._second:
            self._second, self._used = int(request.at), 0
        self._used += 1
        return self.reply if self._used <= self.per_second else 429


class Address:
    """Real providers, pointed at a server."""

    url: str

    @property
    def root(self):
        return self.url.removesuffix("/v1")

    def openai(self, model="gpt-4o-mini", **options):
        from trulens.providers.openai import OpenAI

        return OpenAI(model_engine=model, **{"base_url": self.url, "api_key": KEY, **options})

    def litellm(self, model="openai/gpt-4o-mini", *, api_key=KEY, **options):
        from trulens.providers.litellm import LiteLLM

        settings = {"api_base": self.url, "api_key": api_key}
        if model.startswith(("anthropic/", "azure/", "ollama")):
            settings["api_base"] = self.root
        if model.startswith("bedrock/"):
            settings = {"api_base": self.root, "aws_region_name": "eu-west-3", **AWS_KEYS}
        return LiteLLM(model, completion_kwargs=settings, **options)

    def azure(self, model="gpt-4o-mini"):
        from trulens.providers.openai import AzureOpenAI

        return AzureOpenAI(model, azure_endpoint=self.root, api_key=KEY, api_version="2024-10-21")

    def anthropic(self, model="claude-sonnet-4-5", **options):
        from anthropic import Anthropic as Client
        from trulens.providers.anthropic import Anthropic

        client = Client(base_url=self.root, api_key=KEY)
        return Anthropic(model_engine=model, client=client, **options)

    def google(self, model="gemini-2.5-flash", **options):
        from google.genai import Client
        from trulens.providers.google import Google

        client = Client(api_key=KEY, http_options={"base_url": self.root})
        return Google(model_engine=model, client=client, **options)

    def bedrock(self, model="amazon.nova-lite-v1:0", **options):
        import boto3
        from trulens.providers.bedrock import Bedrock

        client = boto3.client("bedrock-runtime", "us-east-1", endpoint_url=self.root, **AWS_KEYS)
        return Bedrock(model_id=model, client=client, **options)

    def providers(self):
        """One for each protocol. The OpenAI provider is among them where it is installed."""
        litellm = [self.litellm("openai/gpt-4o"), self.litellm("anthropic/claude-sonnet-4-5")]
        return [*litellm, self.openai()] if find_spec("trulens.providers.openai") else litellm

    def env(self):
        """The variables that send providers with default settings here."""
        return {
            "OPENAI_API_KEY": KEY,
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_BASE": self.url,
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_API_BASE": self.root,
            "GEMINI_API_KEY": KEY,
            "GEMINI_API_BASE": self.url,
        }


class Loopback(Address):
    """The server, on a thread of this process."""

    def __init__(self):
        self.requests = []
        self.default = sensible
        self._scripts = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())

    def script(self, model, *replies):
        """Give these in turn, and the last one from then on.

        A reply is a text, an HTTP status, a `Reply`, or a function from a `Request` to one.
        `model` is the name on the wire, without LiteLLM's prefix.
        """
        self._scripts[model] = list(replies)

    def count(self, model=None):
        return sum(model in (None, request.model) for request in self.requests)

    def use_tls(self, context):
        """From now on `url` is an https address."""
        self._run(web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=context).start())
        self.url = f"https://127.0.0.1:{self._runner.addresses[-1][1]}/v1"

    def drop_connections(self):
        for connection in self._runner.server.connections:
            self._loop.call_soon_threadsafe(connection.force_close)

    def close(self):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self):
        server = web.Server(self._answer, handler_cancellation=True, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    def _next_reply(self, request):
        script = self._scripts.get(request.model, [self.default])
        reply = script.pop(0) if len(script) > 1 else script[0]
        while callable(reply):
            reply = reply(request)
        if not isinstance(reply, Reply):
            reply = Reply(status=reply) if isinstance(reply, int) else Reply(reply)
        if reply.text is None:
            text = sensible(request) if reply.status == 200 else f"status {reply.status}"
            reply = replace(reply, text=text)
        return reply

    async def _answer(self, http):
        body = json.loads(await http.content.read())
        request = Request(http.path, body, dict(http.headers), time.monotonic())
        self.requests.append(request)
        reply = self._next_reply(request)
        await asyncio.sleep(3600 if reply.fault == "hang" else reply.delay)
        content_type, content = encoded(request, reply)
        if reply.fault == "drop":
            http.transport.abort()
        if reply.fault == "garbage":
            content = b"\x00\xff<html>not JSON"
        headers = {"Content-Type": content_type, **reply.headers}
        if reply.fault != "drip":
            return web.Response(body=content, status=reply.status, headers=headers)
        response = web.StreamResponse(headers=headers)
        await response.prepare(http)
        for position in range(len(content)):
            await response.write(content[position : position + 1])
            await asyncio.sleep(0.01)
        return response


class LoopbackProcess(Address):
    """The server in a process of its own, so that it shares no interpreter with what is timed."""

    def __init__(self):
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        self.url = self._pipe.recv()

    def run(self, function, *args):
        """`function(server, *args)` over there, as in `run(Loopback.script, "gpt-4o", 404)`."""
        self._pipe.send((function, args))
        return self._pipe.recv()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.join()


def _serve(pipe):
    server = Loopback()
    pipe.send(server.url)
    while True:
        function, args = pipe.recv()
        pipe.send(function(server, *args))


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts(value.get("content", value.get("parts", value.get("text"))))
    elif isinstance(value, list):
        for each in value:
            yield from _texts(each)


def _find(value, key):
    if isinstance(value, dict) and key in value:
        return value[key]
    children = value.values() if isinstance(value, dict) else value
    nested = (_find(child, key) for child in children if isinstance(child, dict | list))
    return next(filter(None, nested), None)
