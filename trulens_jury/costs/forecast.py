"""What a juror's votes will cost: a guess from their requests, corrected by its real bills."""

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

from trulens_jury.calls.request import Usage
from trulens_jury.costs.budget import Estimate
from trulens_jury.costs.rehearsal import Guess
from trulens_jury.integration import private
from trulens_jury.jurors.judge import Judge

# Earlier runs count for at most this many votes, so that a model that changes is soon followed.
_VOTES_REMEMBERED = 32
# A reply that may always turn out this long, and one that may from a juror we know nothing of.
_LONG_REPLY, _UNKNOWN_REPLY = 1024, 4096
# A juror's first vote goes alone, unless the cap could pay for it this many times over.
_FIRST_VOTE_MARGIN = 1000
# The tokens that a reasoning model is assumed to think in, until it has been seen to.
_THINKING = 600
_CHARACTERS_A_TOKEN = 4


class Totals(NamedTuple):
    """Sums over some votes of one juror."""

    votes: float = 0
    # The fields of their guesses.
    requests: float = 0
    guessed_prompt: float = 0
    guessed_reply: float = 0
    # The tokens that were billed.
    prompt: float = 0
    reply: float = 0
    thinking: float = 0
    listed_dollars: float = 0
    billed_dollars: float = 0

    @property
    def billed_share(self) -> float:
        """Caching moves this from 1, and so does a deployment that is named after another model."""
        return self.billed_dollars / self.listed_dollars if self.listed_dollars else 1.0

    def plus(self, other: Totals) -> Totals:
        return Totals(*(mine + its for mine, its in zip(self, other, strict=True)))

    def faded(self) -> Totals:
        share = min(_VOTES_REMEMBERED / self.votes, 1) if self.votes else 1
        return Totals(*(share * each for each in self))


class Peaks(NamedTuple):
    """The most that any one vote has come to."""

    # As multiples of their guesses.
    prompt: float = 0
    reply: float = 0
    # Tokens a request.
    thinking: float = 0
    dollars: float = 0


class Experience(NamedTuple):
    """What one call has seen of a juror."""

    calls_ended: int = 0
    totals: Totals = Totals()
    peaks: Peaks = Peaks()

    def plus(self, other: Experience) -> Experience:
        peaks = Peaks(*map(max, self.peaks, other.peaks, strict=True))
        return Experience(
            self.calls_ended + other.calls_ended, self.totals.plus(other.totals), peaks
        )


class Forecast:
    """Its dollars are at the full price, however the votes are bought."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        # From the store.
        self.past = Totals()
        self.seen = Experience()
        # The part of `seen` that this process learned itself.
        self.learned = Experience()
        self._lock = threading.Lock()

    @property
    def is_listed(self) -> bool:
        return self.judge.list_price(Usage(1, 1)) is not None

    @property
    def totals(self) -> Totals:
        return self.past.plus(self.seen.totals)

    def expected(self, guess: Guess) -> float:
        totals = self.totals
        if totals.votes:
            prompt = guess.prompt * totals.prompt / totals.guessed_prompt
            reply = guess.reply * totals.reply / totals.guessed_reply
            reply += guess.requests * totals.thinking / totals.requests
        else:
            thinks = private.is_reasoning_model(self.judge.asks)
            prompt, reply = guess.prompt, guess.reply + thinks * guess.requests * _THINKING
        return self._listed(guess, prompt, reply) * totals.billed_share

    def estimate(self, guess: Guess | None) -> Estimate:
        """For one vote. A juror that the price list lacks needs no `guess`, but a `price`."""
        calls_ended, totals, peaks = self.seen
        if guess is None:
            price = self.judge.price or 0.0
            high = max(price, peaks.dollars)
            return Estimate(price, high, high)
        expected, share = self.expected(guess), max(totals.billed_share, 1)
        prompt = guess.prompt * peaks.prompt
        reply = guess.reply * peaks.reply + guess.requests * peaks.thinking
        high = max(expected, self._listed(guess, prompt, reply) * share)
        margin = 2 + 20 / max(totals.votes, 1) if calls_ended else _FIRST_VOTE_MARGIN
        with_long_replies = self._listed(guess, prompt, guess.requests * _LONG_REPLY) * share
        return Estimate(expected, high, max(high * margin, with_long_replies))

    def ceiling_in_a_batch(self, guess: Guess) -> float:
        """For one of many requests that go at once, among which long and short replies even out."""
        if not self.totals.votes:
            return self._listed(guess, 2 * guess.prompt, max(_UNKNOWN_REPLY, 10 * guess.reply))
        return self.expected(guess) * (1.15 + 2 / math.sqrt(self.totals.votes))

    def learn(
        self, guess: Guess | None, replies: Sequence[tuple[Usage | None, int]], billed: float
    ) -> None:
        """`replies` are a call's `usages`, or none for a vote that was not seen to its end."""
        usages = [usage for usage, _ in replies if usage is not None]
        if not (guess and guess.requests and usages and len(usages) == len(replies)):
            return self.add(Experience(1, peaks=Peaks(dollars=billed)))
        prompt = sum(usage.prompt for usage in usages)
        written = sum(usage.completion for usage in usages)
        # Not every server says how much of what it wrote was thinking.
        reply = min(sum(length for _, length in replies) / _CHARACTERS_A_TOKEN, written)
        thinking = written - reply
        listed = sum(self.judge.list_price(Usage(*usage[:2])) or 0 for usage in usages)
        totals = Totals(1, *guess, prompt, reply, thinking, listed, billed)
        peaks = Peaks(prompt / guess.prompt, reply / guess.reply, thinking / guess.requests, billed)
        return self.add(Experience(1, totals, peaks))

    def add(self, experience: Experience) -> None:
        with self._lock:
            self.seen, self.learned = self.seen.plus(experience), self.learned.plus(experience)

    def _listed(self, guess: Guess, prompt: float, reply: float) -> float:
        # By the request, since a long prompt may have a rate of its own.
        requests = max(guess.requests, 1)
        usage = Usage(round(prompt / requests), round(reply / requests))
        return guess.requests * (self.judge.list_price(usage) or 0.0)
