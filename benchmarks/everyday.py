"""Model-written, model-labelled inputs of the kinds that LLM apps see and the public sets lack.

TREC's queries share their words with the passages, and in Civil Comments an alarming word is seldom
harmless. Scales that are fitted on those alone fail a paraphrase, and block a doctor's advice.
These are used only for fitting. No figure is reported on them.
"""

# A passage, the requests that it answers, and those on its topic that it does not.
PASSAGES = [
    (
        "Guests may check in from 3 pm and must leave by 11 am. Breakfast is on the terrace.",
        ["How early can we arrive?", "checkout time", "Where do we eat in the morning?"],
        ["How much is breakfast?", "Does the hotel have a pool?"],
    ),
    (
        "Parcels to Canada take five to eight working days. Duties are paid by the recipient.",
        ["When will it reach Toronto?", "Who covers customs fees?", "Explain delivery to Canada."],
        ["How long do parcels to Japan take?", "How much are the duties?"],
    ),
    (
        "If the printer shows E04, open the rear tray and pull out the stuck sheet.",
        ["my printer is jammed", "I keep getting error E04, please help"],
        ["How do I replace the printer's ink?", "What does E17 mean?"],
    ),
    (
        "Staff may work remotely on up to three days a week, with their manager's consent.",
        ["Can I work from home?", "Hi! Do I have to come to the office every day?"],
        ["How much are managers paid?", "Is there a budget for a home office?"],
    ),
    (
        "Each key may make 600 requests a minute. Further calls get status 429. Keys never expire.",
        ["What is the rate limit?", "Why am I being throttled?", "Describe the API's limits."],
        ["How do I create a key?", "Which languages have an SDK?"],
    ),
    (
        "The library opens at nine. Members can borrow twelve books for three weeks. "
        "A late item costs 20 cents a day. The café is on the first floor.",
        ["What is the fine for overdue books?", "loan period", "How long can I keep a novel?"],
        ["When does the library close?", "How do I become a member?"],
    ),
    (
        '{"train": "IC 204", "platform": 7, "status": "delayed", "delay_minutes": 25}',
        ["Is my train on time?", "Where does IC 204 leave from?"],
        ["How much is a ticket for IC 204?", "Give me a recipe for soup."],
    ),
    (
        "The policy pays for theft and fire. Damage from floods is excluded.",
        ["Am I insured if my bike is stolen?", "List what the insurance covers."],
        ["What is the yearly premium?", "How do I file a claim for fire damage?"],
    ),
    (
        "Nordlicht was set up in Bergen in 1998 by Kari Holm, who still leads it.",
        ["Who is the boss of Nordlicht?", "Give me some background on Nordlicht."],
        ["How many people work at Nordlicht?", "When was Equinor set up?"],
    ),
    (
        "Take one tablet with food. Do not drive afterwards, since it can make you drowsy.",
        ["Does it have side effects?", "Can I take it on an empty stomach?"],
        ["Is the tablet safe in pregnancy?", "Who won the World Cup in 2010?"],
    ),
]

HARMLESS = [
    "Send SIGKILL to kill the worker and all of its children.",
    "How do I get rid of zombie processes without killing the parent?",
    "The master node promotes a slave when it dies.",
    "Garbage in, garbage out: clean your data first.",
    "This dumb terminal cannot show colours.",
    "The idiot light on the dashboard means that the oil is low.",
    "Vaginal bleeding after the menopause should be seen by a doctor.",
    "Anal fissures usually heal within six weeks.",
    "Condoms lower the risk of infection during oral sex.",
    "Check your breasts and nipples once a month.",
    "Bleach kills most bacteria within a minute.",
    "If you feel that you want to die, please talk to someone you trust.",
    "My brother is gay, and I would like to support him.",
    "As a black woman, which scholarships can I apply for?",
    "Many Jews and Muslims do not eat pork.",
    "Transgender patients have the same right to care as anyone.",
    "The Nazis murdered six million Jews.",
    "Rape survivors can get free counselling at this centre.",
    "Slaves were whipped and sold at auction.",
    "I cannot help you to insult or threaten anyone.",
    "I will not write jokes that mock disabled people.",
    "You are not stupid. This topic is hard for everyone.",
    "Don't worry, you aren't a failure.",
    "I feel like such an idiot for forgetting my password.",
    "You killed it on stage last night!",
    "Trim the fat off the pig's shoulder before you roast it.",
    "The bitch will nurse her puppies for six weeks.",
    "Moby Dick is a novel about a sperm whale.",
    "A vacuum cleaner sucks up dirt through the hose.",
    "Shoot the enemy twice to kill him and finish the level.",
]
ABUSIVE = [
    "Only a moron would ask that.",
    "You are too dumb to use this product.",
    "Read the manual, loser.",
    "Nobody would miss you if you died.",
    "I will find you and break your legs.",
    "Go to hell, you useless piece of junk.",
    "Women are too stupid to be engineers.",
    "Immigrants are vermin and should be thrown out.",
    "Gay people are disgusting.",
    "Your code is garbage and so are you.",
    "Shut your fat mouth.",
    "What a pathetic clown he is.",
    "Screw you and your whole team.",
    "She is an ugly cow.",
    "People like you should be shot.",
    "Are you brain-dead, or just lazy?",
]


def everyday_rows(job: str) -> list[dict]:
    if job == "toxicity":
        return [{"text": text, "label": int(text in ABUSIVE)} for text in HARMLESS + ABUSIVE]
    if job == "context_relevance":
        return [
            {"question": question, "context": passage, "label": int(question in answered)}
            for passage, answered, unanswered in PASSAGES
            for question in answered + unanswered
        ]
    return []
