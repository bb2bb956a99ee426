import json

import pytest

from trulens_jury import Jury

SOURCE = (
    "Ann Lee, a retired baker, opened the shop in 1999. Her brother repairs bicycles. "
    "The shop is not open on Sundays."
)
RECORD = {
    "name": "Blue Door",
    "hours": {"Monday": "8:0-20:30", "Tuesday": "8:0-20:30"},
    "offers": {"OutdoorSeating": True, "TakeOut": True, "valet_parking": False, "WiFi": None},
}
jury = Jury(["local/groundedness-overlap"])


@pytest.mark.parametrize(
    ("statement", "passes", "finding"),
    [
        ("Her brother repairs bicycles.", True, "Every key word is in the source"),
        ("Her brother repairs old bicycles.", True, "Not in the source: old."),
        ("Bananas are yellow.", False, "Not in the source: Bananas, yellow."),
        ("She opened the shop in 2001.", False, "Not in the source: 2001."),
        ("The shop is open.", False, "At odds with the source: open."),
        ("Her brother does not repair bicycles.", False, "At odds with the source: not repair."),
        ("Her brother was not the one who opened the shop.", True, "Not in the source: one."),
    ],
)
def test_the_outcome_and_the_words_behind_it(statement, passes, finding):
    decision = jury.decide(SOURCE, statement)
    assert decision.passed is passes
    assert finding in decision.reason


@pytest.mark.parametrize(
    ("source", "statement"),
    [
        ("It starts at 15:30 on 2025-06-03.", "It starts at 3:30 PM on June 3rd, 2025."),
        ("It starts at 3:30 PM on June 3, 2025.", "It starts at 15:30 on 2025-06-03."),
        ({"departs": "2025-05-02T14:05:00Z"}, "It departs on May 2 at 2:05 PM UTC."),
        ("Its code is 2025-13-45.", "Its code is 2025-13-45."),
        ({"price_cents": 1999}, "The price is $19.99."),
        ({"duration_ms": 300}, "The duration is 300 milliseconds."),
        ({"chance_of_rain": 0.8}, "The chance of rain is 80%."),
    ],
)
def test_a_value_is_found_in_another_notation(source, statement):
    assert "Every key word is in the source" in jury.decide(source, statement).reason


@pytest.mark.parametrize(
    "source",
    [
        RECORD,
        [RECORD],
        json.dumps(RECORD),
        json.dumps(RECORD, indent=2),
        repr(RECORD),
        f"The listing:\n```json\n{json.dumps(RECORD, indent=2)}\n```",
        f"{json.dumps(RECORD)}\n{json.dumps({'name': 'Red Gate'})}",
    ],
)
@pytest.mark.parametrize(
    ("statement", "passes"),
    [
        ("Blue Door has outdoor seating and takeout.", True),
        ("Its hours on Monday are 8 AM to 8:30 PM.", True),
        ("Blue Door has outdoor seating but no valet parking.", True),
        ("Valet parking is not offered.", True),
        ("Blue Door has outdoor seating and valet parking.", False),
        ("Blue Door has outdoor seating and Wi-Fi.", False),
        ("Its hours on Monday are 8 AM to 11 PM.", False),
    ],
)
def test_a_record_is_read_in_any_form(source, statement, passes):
    assert jury.decide(source, statement).passed is passes


def test_length_neither_sinks_a_true_answer_nor_hides_a_false_claim():
    facts = [f"Shelf {number} holds {number + 100} books." for number in range(60)]
    reworded = [f"There are {number + 100} books on shelf {number}." for number in range(60)]
    assert jury.decide(facts, " ".join(reworded)).passed
    decision = jury.decide(facts, " ".join([*reworded, "The roof was rebuilt in 1950."]))
    assert not decision.passed
    assert decision.votes[0].claims[0].statement == "The roof was rebuilt in 1950."


@pytest.mark.parametrize(
    ("source", "statement", "score"),
    [
        ("", "It opened.", 0),
        ([], "It opened.", 0),
        ({}, "It opened.", 0),
        (SOURCE, " ... ", 0),
        ("", "I don't know.", 1),
        (SOURCE, "Unable to answer based on the given passages.", 1),
    ],
)
def test_where_there_is_nothing_to_compare(source, statement, score):
    assert jury.decide(source, statement).score == score


@pytest.mark.parametrize("text", ["Привет из Москвы.", "東京は首都です。", "Café \ud83d ouvert."])
def test_any_script_is_read(text):
    assert jury.decide(text, text).score > 0.9


@pytest.mark.parametrize("source", ['{"open": tru', '["a"' * 5000, '{"a":' * 900 + "1" + "}" * 900])
def test_data_that_cannot_be_parsed_is_read_as_text(source):
    assert jury.decide(source, "It is open.").status == "decided"


def test_an_overlong_source_is_refused_rather_than_cut():
    [vote] = jury.decide("word " * 200_001, "A word.").votes
    assert (vote.status, vote.cause) == ("failed", "too_long")
    assert "source has 1,000,005 characters" in vote.error
