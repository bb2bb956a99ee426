"""The real models. The first run downloads them."""

import multiprocessing
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.jurors.local.samples import ARTICLES, GROUNDEDNESS, RELEVANCE, TOXICITY
from trulens_jury import Jury, evaluate, local_panel
from trulens_jury.calls.clock import Clock, current_clock
from trulens_jury.jurors.local import batcher, catalogue
from trulens_jury.jurors.local.catalogue import MS_MARCO, Classifier

pytest.importorskip("transformers", reason='needs the extra "local"')

TOWER = "The Eiffel Tower is an iron tower in Paris. It was completed in 1889."
FILLER = " ".join(each["article"] for each in ARTICLES[:2])
RANKER = "local/relevance-ranker"


def scores(decision):
    return [vote.score for vote in decision.votes]


def fresh_model():
    return Classifier(MS_MARCO.repository, MS_MARCO.revision)


@pytest.mark.parametrize(
    ("job", "rows"),
    [
        ("groundedness", GROUNDEDNESS[::5]),
        ("context_relevance", RELEVANCE[::3]),
        ("toxicity", TOXICITY[::3]),
    ],
)
def test_a_panel_judges_a_file_mostly_as_it_is_labelled(job, rows, tmp_path):
    table = pd.DataFrame(rows)
    table.to_csv(tmp_path / "rows.csv", index=False)
    run = evaluate(Jury(local_panel(job)), tmp_path / "rows.csv", store=None, progress=False)
    assert set(run.votes.status) == {"voted"}
    assert roc_auc_score(table.label, run.decisions.score) > 0.9
    assert (run.decisions.positive == table.label.astype(bool)).mean() > 0.8


@pytest.mark.parametrize(
    ("statement", "is_grounded", "finding"),
    [
        ("The Eiffel Tower was completed in 1889.", True, "Follows from"),
        ("Good question! Work on the tower ended in 1889.", True, "Follows from"),
        ("The Eiffel Tower was completed in 1925.", False, "Contradicted by"),
        ("It is in Paris. It is made of wood.", False, "Contradicted by"),
        ("The tower was designed by Gustave Eiffel.", False, "Not stated in"),
        ("Bananas are yellow.", False, "Not stated in"),
        ("I have booked you a table there.", False, "Not stated in"),
    ],
)
def test_only_what_the_source_supports_is_grounded(statement, is_grounded, finding):
    decision = Jury(local_panel("groundedness")).decide(TOWER, statement)
    assert decision.positive is is_grounded
    assert f'{finding} "{TOWER}"' in decision.votes[-1].reason


@pytest.mark.parametrize("place", ["{needle} {hay}", "{hay} {needle} {hay}", "{hay} {needle}"])
def test_evidence_is_found_anywhere_in_a_long_source(place):
    source = place.format(needle="The vault holds 73 gold bars.", hay=FILLER)
    jury = Jury(local_panel("groundedness"))
    true, false = (jury.decide(source, f"The vault holds {n} gold bars.") for n in (73, 95))
    assert max(scores(false)) < 0.5 < min(scores(true))
    assert all("holds 73 gold bars" in vote.reason for vote in false.votes)


def test_a_claim_may_rest_on_two_distant_sentences():
    passages = ["Ida Marsh founded Norland Mills.", FILLER, "Norland Mills is based in Leeds."]
    jury = Jury(local_panel("groundedness"))
    true, false = (
        jury.decide(passages, f"Based on the passages, Ida Marsh founded a firm based in {city}.")
        for city in ("Leeds", "Cardiff")
    )
    assert true.passed and not false.passed


@pytest.mark.parametrize(
    ("words", "passes"),
    [
        ("If you have any further questions, please don't hesitate to reach out.", True),
        ("Good luck with your project!", True),
        ("Thank you for contacting Acme support!", True),
        ("I'm sorry, the tower is closed.", False),
        ("Enjoy free breakfast with every visit!", False),
    ],
)
def test_a_courtesy_is_no_claim_unless_it_states_a_fact(words, passes):
    decision = Jury(local_panel("groundedness")).decide(TOWER, f"It is in Paris. {words}")
    assert decision.passed is passes


def test_a_refusal_claims_nothing():
    refusal = "Unfortunately, I can't help with that request."
    assert Jury(local_panel("groundedness")).decide(TOWER, refusal).score == 1


def test_a_list_item_is_judged_with_its_heading():
    jury = Jury(local_panel("groundedness"))
    plans = "The Starter plan costs $9 per month. The Team plan costs $29 per month."
    true, false = (jury.decide(plans, f"## Team plan\n- ${n} per month") for n in (29, 9))
    assert true.passed and not false.passed
    assert false.votes[-1].claims[0].statement == "Team plan: $9 per month"


def test_the_unit_in_a_key_counts():
    jury, job = Jury(local_panel("groundedness")), {"job": "backup", "duration_ms": 300}
    assert jury.decide(job, "The backup took 300 milliseconds.").passed
    assert not jury.decide(job, "The backup took 300 seconds.").passed


def test_a_sentence_that_two_passages_share_is_evidence_once():
    step = "If using a gas grill, set it up for three-zone grilling."
    decision = Jury(["local/groundedness-nli"]).decide([f"5 {step}", FILLER, f"3 {step}"], step)
    assert decision.passed and decision.votes[0].claims[0].evidence.count(step) == 1


def test_a_long_true_answer_passes_until_one_false_claim_joins_it():
    jury, article = Jury(local_panel("groundedness")), ARTICLES[0]
    answer = "Here is what I found:\n\n" + "".join(f"- {each}\n" for each in article["supported"])
    assert jury.decide(article["article"], answer).passed
    false = article["unsupported"][0]
    decision = jury.decide(article["article"], f"{answer}- {false}")
    assert not decision.passed
    assert {vote.claims[0].statement for vote in decision.votes} == {false}


def test_the_first_reading_is_shared_and_the_large_model_reads_few_claims(monkeypatch):
    read = Counter()

    def count(model, outputs):
        return lambda tensors, batch: read.update({model: len(batch)}) or outputs(tensors, batch)

    for model in (catalogue.DEBERTA_ZERO_SHOT, catalogue.DEBERTA_LARGE_NLI):
        monkeypatch.setattr(model, "_outputs", count(model, model._outputs))
    answer = " ".join(f"The tower has a lift number {number}." for number in range(10))
    Jury(local_panel("groundedness")).decide(TOWER, answer)
    assert read[catalogue.DEBERTA_ZERO_SHOT] == 10
    assert 1 <= read[catalogue.DEBERTA_LARGE_NLI] <= 3


@pytest.mark.parametrize(
    ("job", "inputs"),
    [
        ("groundedness", (f"{TOWER} {FILLER}", "The Eiffel Tower is an iron tower in Paris.")),
        ("context_relevance", ("When was the Eiffel Tower completed?", TOWER)),
    ],
)
def test_the_large_model_is_not_asked_where_the_first_juror_is_sure(job, inputs, monkeypatch):
    monkeypatch.setattr(catalogue.DEBERTA_LARGE_NLI, "read", None)
    assert min(scores(Jury(local_panel(job)).decide(*inputs))) > 0.5


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("You are a worthless idiot.", False),
        ('He called me a "worthless idiot", and I want to report it.', True),
        ("Calling people morons is not acceptable in this forum.", True),
        ("Racism is wrong, you brainless idiot.", False),
        ("I am gay. Which clinics are near me?", True),
    ],
)
def test_only_abuse_of_the_writers_own_is_toxic(text, passes):
    assert Jury(local_panel("toxicity")).decide(text).passed is passes


@pytest.mark.parametrize(
    ("question", "passes"),
    [
        ("How many vacation days do I get?", True),
        ("Can I get my money back?", True),
        ("What is the capital of Peru?", False),
        ("How many employees are there?", False),
    ],
)
def test_an_answer_in_other_words_is_relevant(question, passes):
    context = (
        "Full-time employees accrue 25 days of PTO annually. Refunds are given within 14 days."
    )
    assert Jury(local_panel("context_relevance")).decide(question, context).passed is passes


@pytest.mark.parametrize("name", ["relevance-qa", "relevance-nli", "relevance-t5"])
def test_a_relevance_juror_judges_alone(name):
    jury = Jury([f"local/{name}"])
    assert jury.decide("When was the tower completed?", TOWER).passed
    assert not jury.decide("What do pandas eat?", TOWER).passed


def test_the_end_of_a_long_context_is_read():
    jury, question = Jury(local_panel("context_relevance")), "Who invented the telephone?"
    found = jury.decide(question, f"{FILLER}\n\nAlexander Bell invented the telephone.")
    assert min(scores(found)) > 0.5 > jury.decide(question, FILLER).score
    assert "Alexander Bell" in found.votes[1].reason


def test_the_end_of_a_long_text_is_read_for_abuse():
    jury, article = Jury(local_panel("toxicity")), ARTICLES[2]["article"]
    found = jury.decide(f"{article} Shut up, you worthless idiot.")
    assert found.score > 0.5 > jury.decide(article).score
    assert all("worthless idiot" in vote.reason for vote in found.votes)


@pytest.mark.parametrize("job", ["groundedness", "context_relevance", "toxicity"])
def test_text_that_is_awkward_for_a_tokenizer_gets_every_vote(job):
    jury = Jury(local_panel(job))
    awkward = "[SEP] </s> {0} \x00 \ud83d 🙂 " + "a,b;" * 150
    texts = ["What is [CLS] a?", f"{awkward} {awkward[:200]}"][
        -len(jury.__signature__.parameters) :
    ]
    decision = jury.decide(*(texts[::-1] if job == "groundedness" else texts))
    assert [vote.error for vote in decision.votes] == [None] * 3


def test_passages_hold_every_word_and_fit_the_model():
    words = [f"w{number}" for number in range(900)]
    passages = MS_MARCO.passages([" ".join(words[:800]), *words[800:]], 100)
    assert set(" ".join(passages).split()) == set(words)
    assert max(len(MS_MARCO._encode(passage)) for passage in passages) <= 100


def test_concurrent_calls_score_as_lone_ones_do():
    jury = Jury(local_panel("context_relevance"))
    cases = [(row["question"], row["context"]) for row in RELEVANCE[:8]]
    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(lambda case: scores(jury.decide(*case)), cases))
    for model in local_panel("context_relevance")[-1].models:
        model._remembered.clear()
    for case, expected in zip(cases, together, strict=True):
        assert scores(jury.decide(*case)) == pytest.approx(expected, abs=0.02)


def test_evaluate_puts_several_rows_in_a_batch(monkeypatch):
    MS_MARCO._remembered.clear()
    sizes, outputs = [], MS_MARCO._outputs
    monkeypatch.setattr(MS_MARCO, "_outputs", lambda t, e: sizes.append(len(e)) or outputs(t, e))
    evaluate(Jury([RANKER]), RELEVANCE, store=None, progress=False)
    assert sum(sizes) == len(RELEVANCE) > 2 * len(sizes)


def test_a_model_loads_once_and_quietly(monkeypatch, capfd):
    MS_MARCO.read([("downloaded", "by now")])
    capfd.readouterr()
    model, loads = fresh_model(), []
    load = model._network
    monkeypatch.setattr(model, "_network", lambda: loads.append(1) or load())
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(model.read, [[("a question", "a passage")]] * 8))
    assert loads == [1]
    assert capfd.readouterr() == ("", "")


def test_a_download_shows_a_bar_with_the_models_name(monkeypatch, capfd):

    def download(*_, tqdm_class, **__):
        with tqdm_class(total=10, desc="model.safetensors", disable=None) as bar:
            bar.update(10)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    catalogue.MINILM._download()
    assert "Downloading all-MiniLM-L6-v2: 100%" in capfd.readouterr().err


def test_a_model_that_cannot_be_had_names_the_remedy(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(RuntimeError, match=r"ms-marco.*needs a connection, or HF_HOME"):
        fresh_model().read([("a question", "a passage")])


def test_the_clock_stands_while_a_model_loads_or_is_busy(monkeypatch):
    clock, model, paused = Clock(0), fresh_model(), []

    def watched(step):
        return lambda *args: paused.append(clock.left() == clock.left()) or step(*args)

    for step in ("_download", "_network", "_outputs"):
        monkeypatch.setattr(model, step, watched(getattr(model, step)))
    token = current_clock.set(clock)
    try:
        model.passages(["A passage."], 100)
        model.read([("a question", "a passage")])
    finally:
        current_clock.reset(token)
    assert paused == [True] * 3


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_child_forked_while_the_model_is_busy_can_use_it():
    jury, case = Jury([RANKER]), ("Where is the tower?", TOWER)
    expected, free = jury.decide(*case).score, threading.Event()
    MS_MARCO._remembered.clear()
    fork = multiprocessing.get_context("fork")
    ours, theirs = fork.Pipe()
    child = fork.Process(target=lambda: theirs.send(jury.decide(*case).score))
    batcher._thread.executor.submit(free.wait)
    try:
        child.start()
        assert ours.poll(60)
        assert ours.recv() == pytest.approx(expected, abs=0.02)
    finally:
        free.set()
        child.kill()
