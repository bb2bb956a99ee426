import numpy as np
import pandas as pd
import pytest

from tests.analysis.simulated import decided, rated, votes_of
from tests.fakes import fakes
from tests.made import made_run
from trulens_jury import Calibration, Juror, Jury, agreement, calibrate, estimate_rate

PRICES = {"sharp": 0.01, "fair": 0.001, "vague": 0.0001}
SCORES, RATINGS = rated()
VOTES, LABELS = votes_of(SCORES, PRICES), RATINGS.query("item < 200")
NEW_SCORES, NEW_RATINGS = rated(seed=1)
NEW_MEANS = NEW_RATINGS.groupby("item")["label"].mean()


def error(scores):
    return np.sqrt(((1 + 4 * scores - NEW_MEANS) ** 2).mean())


def dollars(decisions):
    return np.mean([sum(map(PRICES.get, asked)) for asked in decisions["asked"]])


@pytest.fixture(scope="module")
def calibration():
    return calibrate(VOTES, LABELS, scale=(1, 5))


def test_the_score_is_the_expected_rating(calibration):
    scores = decided(calibration, NEW_SCORES)["score"]
    assert error(scores) < error(NEW_SCORES.mean(axis=1)) - 0.2
    assert 1 + 4 * scores.mean() == pytest.approx(NEW_MEANS.mean(), abs=0.1)
    foretold = calibration.against_cost.set_index("kind")["rmse"]
    assert foretold["all"] == pytest.approx(error(scores), abs=0.07)
    assert "Error against people" in str(calibration)


def test_cheapest_polling_leaves_out_a_dear_juror_that_adds_little():
    prices = {"sharp": 0.001, "fair": 0.001, "vague": 0.1}
    calibration = calibrate(votes_of(SCORES, prices), LABELS, scale=(1, 5))
    cheapest, everyone = (decided(calibration, NEW_SCORES, way) for way in ("cheapest", "all"))
    assert np.mean(["vague" in asked for asked in cheapest["asked"]]) < 0.5
    assert error(cheapest["score"]) < error(everyone["score"]) + 0.02


def test_a_budget_is_kept_and_a_larger_one_buys_a_closer_rating():
    errors = []
    for budget in (0.0001, 0.002, 0.012):
        thrifty = calibrate(VOTES, LABELS, scale=(1, 5), budget=budget)
        decisions = decided(thrifty, NEW_SCORES, "cheapest")
        assert dollars(decisions) <= budget + 1e-12
        errors.append(error(decisions["score"]))
    assert errors[0] - 0.05 > errors[1] > errors[2] + 0.05


def test_the_jurys_threshold_cuts_the_rating_and_a_near_miss_needs_review(calibration, tmp_path):
    calibration.save(tmp_path / "ratings.json")
    loaded = Calibration.load(tmp_path / "ratings.json")
    assert loaded == calibration

    def decide(threshold):
        jurors = [Juror(lambda text: 0.75, name=name) for name in SCORES]
        return Jury(jurors, aggregation=loaded, threshold=threshold).decide("text")

    score = decide(0.5).score
    assert (decide(0.2).passed, decide(0.2).needs_review) == (True, False)
    assert (decide(score + 0.01).passed, decide(score + 0.01).needs_review) == (False, True)


def test_fastest_polling_waits_for_every_vote_that_moves_the_rating():
    calibration = calibrate(votes_of(SCORES.set_axis(list("abc"), axis=1)), LABELS, scale=(1, 5))
    fastest, everyone = (
        Jury(fakes(1, 1, 0), "relevance", calibration, polling=way, threshold=0.1).decide("q", "a")
        for way in ("fastest", "all")
    )
    assert fastest.score == everyone.score


def test_jurors_who_rate_as_people_do_keep_their_plain_mean():
    means = RATINGS.groupby("item")["label"].mean()
    chance = np.random.default_rng(0)
    panel = pd.DataFrame({name: (means - 1) / 4 + chance.normal(0, 0.05, 1000) for name in "abc"})
    panel = panel.clip(0, 1)
    calibration = calibrate(votes_of(panel), RATINGS.query("item < 30"), scale=(1, 5))
    assert (decided(calibration, panel)["score"] - panel.mean(axis=1)).abs().mean() < 0.01


def test_the_estimate_covers_peoples_mean_rating_and_scores_narrow_it():
    scores, labels = NEW_SCORES.mean(axis=1), NEW_RATINGS.set_index("item")["label"]
    draws = [NEW_MEANS.sample(100, random_state=seed).index for seed in range(200)]
    found = np.array([estimate_rate(scores, labels[drawn], scale=(1, 5)) for drawn in draws])
    assert ((found[:, 1] <= NEW_MEANS.mean()) & (NEW_MEANS.mean() <= found[:, 2])).mean() >= 0.93
    assert (found[:, 2] - found[:, 1]).mean() < 2 * 1.96 * NEW_MEANS.std() / 10


def test_agreement_gives_each_jurors_error_in_points_of_the_scale():
    study = agreement(votes_of(NEW_SCORES), NEW_RATINGS, scale=(1, 5))
    assert study.jurors["rmse_people"].tolist() == pytest.approx(NEW_SCORES.apply(error).tolist())
    panel = study.panel.set_index("statistic")["value"]
    assert panel["rmse_people"] == pytest.approx(error(NEW_SCORES.mean(axis=1)))
    assert "Error of a person against the others" in str(study)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scale": None}, r"give their scale"),
        ({"scale": (1, 4)}, "'5' as a rating.*from 1 to 4"),
        ({"scale": (5, 1)}, "not a scale"),
        ({"scale": 5}, "not a scale"),
        ({"max_error": 0.1}, "a rating is not right or wrong"),
        ({"labels": LABELS.drop(columns="annotator")}, "`annotator` column"),
        ({"labels": LABELS.assign(annotator="ann")}, "'ann' gave item"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        calibrate(**{"votes": VOTES, "labels": LABELS, "scale": (1, 5)} | change)


def test_a_pass_among_a_runs_ratings_is_not_the_top_of_the_scale():
    run = made_run([[n % 5 / 4] for n in range(30)])
    for row in run.audit_sample(25).itertuples():
        run.override(row.item, 1 + 4 * row.score, by="ann", reason="rated", scale=(1, 5))
    for item in sorted(set(run.decisions["item"]) - set(run.audit["item"])):
        run.override(item, "pass", by="bob", reason="fine", scale=(1, 5))
    study = agreement(run.votes, run.labels, scale=(1, 5))
    assert (study.labelled, study.jurors["rmse_people"][0]) == (25, 0)
    scores = run.decisions.set_index("item")["jury_score"]
    everyones, rated = run.labels, run.labels[run.labels["annotator"] == "ann"]
    estimates = [estimate_rate(scores, each, scale=(1, 5)).value for each in (everyones, rated)]
    assert estimates[0] == estimates[1] == pytest.approx(3, abs=0.4)


def test_the_jurys_score_in_a_filled_in_queue_is_not_a_rating():
    queue = pd.DataFrame({"item": range(40), "label": [0, 1] * 20, "annotator": "ann"})
    scored = queue.assign(score=SCORES["sharp"], jury_score=SCORES["sharp"])
    with_scores, without = (agreement(VOTES, each, scale=(0, 1)) for each in (scored, queue))
    assert with_scores.jurors.equals(without.jurors)
