import pytest

from trulens_jury.jurors.local.claims import Assertion, abstains, assertions
from trulens_jury.jurors.local.pronouns import with_names
from trulens_jury.jurors.local.text import sentences

FACT = "The tower is 330 metres tall."


def claims(statement):
    return assertions(sentences(statement))


@pytest.mark.parametrize(
    "statement",
    [
        f"Great question! {FACT} Let me know if you need anything else.",
        f"I am happy to help. {FACT} Feel free to ask anything else.",
        f"I love towers. {FACT} Have you been there?",
        f"According to the context, {FACT}",
        f"I'm not sure, but I do know that {FACT}",
        f"I don't know its weight. {FACT} {FACT}",
        FACT.replace("tall", "tall [1, 2]"),
        FACT.replace("tall", "tall (Passage 2)"),
        FACT.replace("tall", "tall, according to passages 1 and 3"),
        f"Based on the given passages, here is the answer in 6 words:\n\n{FACT}",
        f"Passage 2 also states that {FACT}",
        f"## Height\n\n**Facts**\n1. Step 1: {FACT.replace('330 metres', '**330 metres**')}",
        FACT.replace("tower", "[tower](https://example.com/1925)"),
        f"However, the passages do not mention its weight. {FACT}",
        f"The context does not give its weight, but {FACT}",
        f"{FACT} (Source: guide.pdf)",
        FACT.replace("tall", "tall [paris/guide.md]"),
        f"{FACT}\n\nSources:\n- guide.md\n- The city's site",
    ],
)
def test_small_talk_around_a_claim_is_set_aside(statement):
    assert [(each.text, each.is_aside) for each in claims([statement])] == [(FACT, False)]


@pytest.mark.parametrize(
    "statement",
    [
        "## Team\n- $9 a month\n## Solo\n- $9 a month",
        "**Team**\n- $9 a month\n\nSolo:\n- $9 a month",
        "1. Team\n   - $9 a month\n2. **Solo**\n   - $9 a month",
    ],
)
def test_a_short_claim_keeps_the_heading_that_it_stands_under(statement):
    found = [(each.heading, each.text) for each in claims([statement])]
    assert found == [("Team:", "$9 a month"), ("Solo:", "$9 a month")]


@pytest.mark.parametrize(
    "sentence",
    [
        "I have refunded your order.",
        "I love that it never closes.",
        "I'm sorry, the shop is closed.",
        "I like it because it cures cancer.",
        "I don't know why it was built in 1889.",
        "It's free!",
        "I am happy to refund you.",
        "No refunds are given.",
        "It is not true.",
        "Data centers use little water.",
        "The tower, built in 1925, has three floors:",
    ],
)
def test_a_fact_in_friendly_words_is_still_checked(sentence):
    assert [claim.text for claim in claims([f"{FACT} {sentence}"])] == [FACT, sentence]


@pytest.mark.parametrize(
    ("sentence", "is_aside"),
    [
        ("I went to Paris.", True),
        ("It is near my house.", True),
        ("Thanks!", True),
        ("The 3 floors are:", True),
        ("World War I ended in 1918.", False),
        ("You can return it.", False),
        ("I can confirm that the shop is closed.", False),
        ("I checked, and it is closed.", False),
    ],
)
def test_only_talk_of_the_speaker_is_aside(sentence, is_aside):
    assert claims([sentence]) == [Assertion(sentence, is_aside)]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("I don't know.", True),
        ("I'm sorry, but I couldn't find that in the documents. Hope that helps!", True),
        ("Sorry, I do not have enough information to answer.", True),
        (f"I don't know. {FACT}", False),
        ("I don't know, it is in Rome.", False),
        ("I don't know. Isn't it in Rome?", False),
        ("Yes.", False),
        ("The provided documents do not mention its weight.", True),
        ("The documents do not mention its weight, but it is made of gold.", False),
    ],
)
def test_an_abstention_says_nothing_else(statement, expected):
    assert abstains(sentences([statement])) is expected


@pytest.mark.parametrize(
    ("before", "sentence", "expected"),
    [
        ("Ann Lee, a baker, lives in Rome.", "She is 60.", "Ann Lee is 60."),
        ("The Louvre is a museum.", "It opened in 1793.", "The Louvre opened in 1793."),
        ("Ann Lee met Bob.", "He is 60.", None),
        ("Ann Lee hired a driver.", "He is 60.", None),
        ("Police arrived.", "He fled.", None),
        ("Acme released a phone.", "It is blue.", None),
        ("The Louvre is a museum.", "It is best to book.", None),
    ],
)
def test_a_pronoun_gets_a_name_only_where_there_is_no_doubt(before, sentence, expected):
    named = with_names([before, sentence], {"ann", "lee", "bob", "louvre", "acme"})
    assert list(named) == [before, expected or sentence]
