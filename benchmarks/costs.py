"""Estimates, caps and batches, against a loopback server that charges by length.

The server's replies and its count of tokens are simulated. TREC's votes and prices are replayed.
"""

import logging
import random
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import litellm
import numpy as np
import pandas as pd

from benchmarks.calibration import TREC, kappa, replayed, trial
from benchmarks.table import Row, show
from tests.billing import Billing
from tests.loopback import Reply, sensible
from tests.loopback_batches import BatchLoopback
from trulens_jury import (
    BudgetError,
    Checklist,
    Choice,
    Groundedness,
    Juror,
    Jury,
    Pairwise,
    Rating,
    VerdictJury,
    calibrate,
    evaluate,
    plan,
)
from trulens_jury.integration.methods import method_signatures

MODELS = ("openai/gpt-4o-mini", "openai/gpt-4o", "anthropic/claude-sonnet-4-5")
QUESTIONS = (
    Rating("tone", "How polite is the response?"),
    Choice("manner", {"polite": "It is polite.", "rude": "It is rude."}, passing=["polite"]),
    Checklist("care", [f"It mentions room {n}." for n in range(8)]),
    Groundedness(),
    Pairwise("better", "Which is more helpful?"),
)
FIRST_PLANS = {
    "`plan` against the bill, for each method and question, with an empty store": {},
    "... where the reply's schema is free": {"free_schema": True},
    "... where the reasoning is one short sentence": {"script": sensible},
}
LATER_PLAN = "... with 1,500 reasoning tokens a request, after two other rows"
THINKING = {"thinking": lambda request: 1500}
BATCHED_JURORS = ("gpt-", "claude-")
TRIALS = 20


def _texts(jury, sentences, first, count=2):
    """Rows for the jury's required parameters, or else for its first two."""
    parameters = list(jury.__signature__.parameters.values())
    required = [each for each in parameters if each.default is each.empty and each.kind < 2]
    return [
        {
            each.name: " ".join(
                f"Room {n} of the {each.name} museum {row} holds old maps."
                for n in range(sentences)
            )
            for each in required or parameters[:2]
        }
        for row in range(first, first + count)
    ]


def _plan_errors(server, jury, store, **billing):
    """The plan over the bill, less one, for short and for long inputs."""
    for sentences, first in ((1, 10), (20, 20)):
        server.default = bill = Billing(**billing)
        rows = _texts(jury, sentences, first)
        planned = plan(jury, rows, store=store).cost_usd
        evaluate(jury, rows, store=None, progress=False)
        yield planned / bill.dollars - 1


def plans(server, folder):
    jurors = [server.litellm(MODELS[0])]
    methods = [name for name in method_signatures() if hasattr(jurors[0], name)]
    juries = [Jury(jurors, each) for each in (*methods, *QUESTIONS)] + [VerdictJury(jurors)]
    errors = defaultdict(dict)
    for number, jury in enumerate(juries):
        name = jury.__name__.removeprefix("jury_")
        for when, billing in FIRST_PLANS.items():
            errors[when][name] = max(_plan_errors(server, jury, None, **billing), key=abs)
        store, server.default = folder / f"{number}.sqlite", Billing(**THINKING)
        evaluate(jury, _texts(jury, 4, 0), store=store, progress=False)
        errors[LATER_PLAN][name] = max(_plan_errors(server, jury, store, **THINKING), key=abs)
    for when, error_of in errors.items():
        name, worst = max(error_of.items(), key=lambda each: abs(each[1]))
        close = sum(abs(error) <= 0.25 for error in error_of.values())
        figures = (
            f"{close} of {len(juries)} are within 25%; the furthest is {worst:+.0%} (`{name}`)"
        )
        yield Row(when, figures, target="within 25%", met=abs(worst) <= 0.25)


def caps(server, seeds=2, cap=0.5):
    jury = Jury(list(map(server.litellm, MODELS)), "relevance_with_cot_reasons")
    with ThreadPoolExecutor(4) as pool:
        ways = {
            "directly": {},
            "on four workers": {"executor": pool},
            "in batches": {"batch": True},
        }
        for way, options in ways.items():
            shares = []
            for seed in range(seeds):
                draw = random.Random(seed)
                rows = [
                    {
                        "prompt": f"Question {n}?",
                        "response": "Yes. " * int(draw.paretovariate(2) * 50),
                    }
                    for n in range(500)
                ]
                server.default = bill = Billing(
                    thinking=lambda _, draw=draw: int(draw.lognormvariate(5, 1)), delay=0.02
                )
                with suppress(BudgetError):
                    evaluate(jury, rows, store=None, max_cost=cap, progress=False, **options)
                shares.append(bill.dollars / cap / (2 if "batch" in options else 1))
            yield Row(
                f"`max_cost={cap:g}` {way}, three prices, uneven inputs and replies, {seeds} runs",
                f"{min(shares):.1%} to {max(shares):.1%} of it spent",
                target="90% to 102%",
                met=0.9 <= min(shares) <= max(shares) <= 1.02,
            )


def _at_batch_prices(each, batched=BATCHED_JURORS):
    """A trial in which the jurors whose names start as in `batched` cost half."""
    share = {name: 0.5 if name.startswith(batched) else 1.0 for name in each.costs}
    votes = each.votes.assign(cost_usd=each.votes["cost_usd"] * each.votes["juror"].map(share))
    return each._replace(votes=votes, costs=each.costs * pd.Series(share))


def savings():
    results = defaultdict(list)
    for each in (trial(TREC, seed) for seed in range(TRIALS)):
        batched = _at_batch_prices(each)
        theirs = each.costs.sum(axis=1).mean(), kappa(each.scores.mean(axis=1) >= 0.5, each.truth)
        tenth = each.votes.groupby("item")["cost_usd"].sum().mean() / 10
        cheapest = batched.votes.groupby("juror")["cost_usd"].mean().min()
        default = f"TREC, {TRIALS} panels of five: calibrated, cheapest, in batches where offered"
        for work, priced, budget in (
            (default, batched, None),
            ("... if every juror had a batch service", _at_batch_prices(each, ""), None),
            # No budget can be below the price of one vote.
            ("... with a `budget` of a tenth of the price", batched, max(tenth, 1.1 * cheapest)),
        ):
            ours = replayed(calibrate(priced.votes, each.labels, budget=budget), priced, "cheapest")
            figures = ours["dollars"].mean(), kappa(ours["positive"], each.truth)
            results[work].append((*figures, *theirs))
    for work, trials in results.items():
        spent, ours, spent_by_peer, theirs = np.mean(trials, axis=0)
        yield Row(
            work,
            f"${spent:.5f} an item, kappa {ours:.3f}",
            f"the mean of all five: ${spent_by_peer:.5f}, kappa {theirs:.3f}",
            f"{spent_by_peer / spent:.1f}x",
            "10x, at a higher kappa",
            spent_by_peer >= 10 * spent and ours > theirs,
        )


def through_the_service(server):
    """One panel's replay through real batch jobs, as a check on the arithmetic above."""
    each = _at_batch_prices(trial(TREC, 0))
    full = trial(TREC, 0).costs
    names = {f"replayed-{at}": name for at, name in enumerate(each.scores)}
    # A token costs a nanodollar, so that the count of tokens can carry the recorded price.
    rates = {"input_cost_per_token": 1e-9, "output_cost_per_token": 0, "litellm_provider": "openai"}
    litellm.model_cost.update(dict.fromkeys(names, rates))

    def recorded(request):
        at, name = int(re.search(r"Item (\d+)", request.text)[1]), names[request.model]
        score, cost = each.scores[name].iloc[at], np.nan_to_num(full[name].iloc[at])
        text = "No grade." if np.isnan(score) else str(round(3 * score))
        return Reply(text, prompt_tokens=max(round(cost * 1e9), 1))

    def juror(model, name):
        route = "openai" if name.startswith(BATCHED_JURORS) else "hosted_vllm"
        litellm.model_cost[f"{route}/{model}"] = rates | {"litellm_provider": route}
        return Juror(server.litellm(f"{route}/{model}"), name=name)

    server.default, calibration = recorded, calibrate(each.votes, each.labels)
    jury = Jury(
        list(map(juror, names, names.values(), strict=True)),
        "relevance",
        calibration,
        polling="cheapest",
    )
    rows = [{"prompt": f"Item {at}", "response": "A passage."} for at in range(len(each.scores))]
    server.jobs.clear()
    run = evaluate(jury, rows, store=None, batch=True, progress=False)
    spent, expected = run.summary()["spent_usd"], replayed(calibration, each, "cheapest")["dollars"]
    yield Row(
        f"... the first panel through the batch service, {len(rows):,} items",
        f"${spent:.3f} in {len(server.jobs)} jobs",
        f"${expected.sum():.3f} by the arithmetic above",
        target="within 1%",
        met=abs(spent / expected.sum() - 1) <= 0.01,
    )


def rows() -> Iterator[Row]:
    logging.disable(logging.WARNING)
    with closing(BatchLoopback()) as server, tempfile.TemporaryDirectory() as folder:
        yield from plans(server, Path(folder))
        yield from caps(server)
        yield from savings()
        yield from through_the_service(server)


if __name__ == "__main__":
    show(rows())
