"""The words with which an answer points at its source. No source says them of itself."""

import re

_FLAGS = re.IGNORECASE | re.VERBOSE
_SOURCE = r"""(?:
    (?:(?:the|this|these|those|its|their|your|all|both)\ ){0,2}
    (?:(?:given|provided|retrieved|above|available|structured|json|news|first|second|third|three)\ )
        {0,3}
    (?:passages?|contexts?|sources?|documents?|texts?|articles?|excerpts?|data|information)
    (?:\ \#?\d{1,2}(?:(?:,|,?\ and|\ &)\ (?:passage\ )?\d{1,2}){0,9}\b)?
    (?:\ (?:provided|given|above))?
)"""
_FRAMES = [
    re.compile(pattern, _FLAGS)
    for pattern in (
        r"\ ?\[(?:\^|doc\ ?|source\ ?)?\d{1,3}(?:,\ ?\d{1,3})*\]",
        rf"\ ?[(\[]\ ?(?:(?:see|from|source:)\ )?{_SOURCE}(?:(?:,|\ and)\ {_SOURCE}){{0,9}}[)\]]",
        r"""\ ?[(\[](?: (?:sources?|ref):[^][()]{1,200}
                      | [\w/-]{1,80}\.(?:pdf|md|txt|docx?|html?))[)\]]""",
        rf"""(?:,?\ )?\b(?:based\ (?:solely\ )?on|according\ to
                | (?:as\ )?(?:described|mentioned|stated|suggested|seen|noted|provided)\ in)
             \ {_SOURCE}(?:\ in\ {_SOURCE})?(?:,|(?=[.:;)]|$)|(?<=\d))""",
        rf"^in\ {_SOURCE},\ (?:it\ \w+\ that\ )?",
        rf"""(?:^|(?<=[,:]\ )|(?<=while\ )){_SOURCE}\ (?:also\ |then\ |further\ |\w+ly\ )?
             (?:state|say|mention|note|suggest|explain|indicate|highlight|report|describe|list
                | discusse|discuss|emphasize|show|add|detail|provide|recommend|conclude|explore|cite
             )s?\ (?:that\ |how\ )?""",
        r"^(?:step|passage)\ \d{1,2}[:.]",
    )
]
_GAP = re.compile(
    rf"""\b{_SOURCE}\ (?:do|does|did)(?:n't|\ not)\ (?:\w+ly\ )?
            (?:provide|mention|say|specify|state|contain|include|give|offer|address|discuss)
       | \b(?:none|neither)\ of\ {_SOURCE}\ (?:\w+ly\ )?(?:provide|mention|say|specif|state|contain)
       | \bthere(?:'s|\ is|\ was)\ (?:no|not\ enough)\ (?:\w+\ )?(?:information|mention)\b
       | \bnot\ (?:\w+ly\ )?(?:mentioned|specified\b|(?:stated|provided|given)\ in\ {_SOURCE})
       | \bnot\ provide\ (?:\w+\ )?(?:information|details)\ (?:on|about)\b
       | (?:^|\bI(?:'m|\ am)\ )unable\ to\ (?:answer|provide|determine)\b""",
    _FLAGS,
)
_CLAUSE_BREAK = re.compile(
    r"""(?:,?\ (?:but|because|although)|,\ (?:so|and(?=\ (?:it|the|they)\b)|while|which)|;)[ ]
      | ,\ (?=(?:it|they|the|we|you)\ )""",
    _FLAGS,
)


def unframed(sentence: str) -> str:
    """The sentence without its citations, its "based on the passages" or its "the text says"."""
    for frame in _FRAMES:
        sentence = frame.sub("", sentence)
    return " ".join(sentence.split())


def without_gaps(sentence: str) -> str:
    """The sentence without the clauses which say that the source leaves something out."""
    if not _GAP.search(sentence):
        return sentence
    return ", ".join(each for each in _CLAUSE_BREAK.split(sentence) if not _GAP.search(each))
