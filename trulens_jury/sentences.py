"""Splits text into the claims that it makes, the same on every machine and with no download.

Every repeat in a pattern is bounded or cannot backtrack, so time is linear in the text's length.
What runs for every sentence passes `concurrent=False`: `regex` would let go of the interpreter's
lock for each short match, and a run's threads would spend most of their time handing it over.
"""

from collections.abc import Iterator
from itertools import groupby, pairwise, zip_longest

import regex

_CODE_BLOCK = regex.compile(
    r"^[ \t]*+(?P<fence>```|~~~)[`~]*+[^`\n]*+\n(?P<code>.*?)(?:^[ \t]*+(?P=fence)[`~]*+|\Z)",
    regex.MULTILINE | regex.DOTALL,
)
# A header, a line of dashes, and rows. Captured, so that `split` keeps it.
_TABLE = regex.compile(
    r"^((?=[^|\n]*+\|).*+\n(?=[^-\n]*+-)(?=[^|\n]*+\|)[-|: \t]++(?:\n(?=[^|\n]*+\|).*+)++)",
    regex.MULTILINE,
)
_QUOTE_MARKS = regex.compile(r"^[ \t]*+(?:>(?:[ \t]|$))++", regex.MULTILINE)
_ITEM_MARK = regex.compile(
    r"[ \t]*+(?:[-*+–—][ \t]++(?:\[[ xX]\])?|[•◦▪‣●・]"
    r"|\(?\d{1,3}[.)][ \t]|\d{1,3}、|\(?[a-z]\)[ \t])"
)
_HEADING_MARK = regex.compile(r"[ \t]*+#{1,6}[ \t]")
_HTML_BREAK = regex.compile(r"(?<!`)</?(?:p|br|li|[uo]l|tr|div|h[1-6]) ?/?>", regex.IGNORECASE)
# A shorter line was ended by its writer, not by the margin.
_SHORTEST_WRAPPED_LINE = 60

_CLOSERS = r"""(?:["'*_\p{Close_Punctuation}\p{Final_Punctuation}]|\[\d{1,3}\]|“(?=\s)){0,6}+"""
_ENDS_WITH_STOP = regex.compile(rf"(?r)[\p{{Sentence_Terminal}}…:]{_CLOSERS.removesuffix('+')}\Z")
_STOP = regex.compile(
    rf"""
      `[^`]{{1,200}}` (*SKIP)(*FAIL)                  # inline code
    | (?: [.?!…] | (?<=\p{{Greek}}); ) {_CLOSERS} \s++
    | (?! [.?!] | (?<=\d)．\d ) [\p{{Sentence_Terminal}}།\u037e]++ {_CLOSERS} \s*+ (?!と|って)
    | (?<=[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}]) (?: [?!]++ | \.(?=\p{{Han}}) ) {_CLOSERS}
    | (?<=[\p{{Thai}}\p{{Lao}}]{{12}}) [ ] (?=[\p{{Thai}}\p{{Lao}}]{{8}})  # no stops in these
    """,
    regex.VERBOSE,
)
_ABBREVIATIONS = """
    mr mrs ms dr prof sr jr st mt ft gen gov sen rep rev col lt sgt capt maj cmdr adm pres supt
    inc corp co ltd bros dept univ ave blvd rd vs etc cf al approx fig figs vol pp ph.d
    jan feb aug sept sep oct nov dec calif fla conn mich minn tenn ariz colo okla
    bzw ca ggf inkl nr usw vgl mme mlle sra dra dott ул гг тыс руб млн
"""
_ABBREVIATED = regex.compile(
    r"(?<=(?<![\w'’])(?:\L<words>|\p{Cased_Letter}))\.|(?<=\.)\.|…",
    regex.IGNORECASE,
    words=_ABBREVIATIONS.split(),
)
# After an abbreviation, one of these starts a new sentence.
_STARTERS = """
    The This That These Those There It He She They We His Her Its Their But However In If When
    While After Although Meanwhile Many Most Some Both
"""
_STARTER = regex.compile(r"\L<words>\b", words=_STARTERS.split())
_IN_A_NUMBER = regex.compile(
    r"(?<=\b[Nn]o)\. \d|(?<=\b\d\d?)\. (?:Januar|Februar|März|Mai|Ju[nl]i|Oktober|Dezember)\b"
)


def split_sentences(text: str) -> list[str]:
    """Each sentence, list item, heading, table row and code block of `text`, in order.

    List marks are left off, and a row's cells are named by their columns. Blank text has none.
    """
    text = _QUOTE_MARKS.sub("", "\n".join(text.splitlines()))
    found, start = [], 0
    for block in _CODE_BLOCK.finditer(text):
        found += [*_outside_code(text[start : block.start()]), block["code"]]
        start = block.end()
    found += _outside_code(text[start:])
    return [claim.strip() for claim in found if any(map(str.isalnum, claim))]


def _outside_code(text: str) -> Iterator[str]:
    for position, part in enumerate(_TABLE.split(text)):
        if position % 2:
            yield from _rows(part)
        else:
            for passage in _passages(_HTML_BREAK.sub("\n\n", part)):
                yield from _sentences(passage)


def _rows(table: str) -> Iterator[str]:
    names, _, *rows = (
        [cell.strip() for cell in regex.split(r"(?<!\\)\|", line.strip().removeprefix("|"))]
        for line in table.split("\n")
    )
    for row in rows:
        cells = zip_longest(names[: len(row)], row)
        yield "; ".join(f"{name:.80}: {cell}" if name else cell for name, cell in cells if cell)


def _passages(text: str) -> Iterator[str]:
    """Paragraphs, list items and lines that stand alone, each as one line."""
    for _, group in groupby(text.split("\n"), key=lambda line: not line.strip()):
        lines = list(group)
        # Lines that lead to no stop are a list without its marks.
        is_prose = _ENDS_WITH_STOP.match(lines[-1].rstrip()) is not None
        passage = [_unmarked(lines[0])]
        for above, line in pairwise(lines):
            if not _runs_on(above, line, is_prose):
                yield " ".join(passage)
                passage = []
            passage.append(_unmarked(line))
        yield " ".join(passage)


def _runs_on(above: str, line: str, is_prose: bool) -> bool:
    if _ITEM_MARK.match(line) or _HEADING_MARK.match(line) or _HEADING_MARK.match(above):
        return False
    if line.lstrip()[:1].islower() and (is_prose or line[0].isspace()):
        return True
    return is_prose and len(above) >= _SHORTEST_WRAPPED_LINE and not _ITEM_MARK.match(above)


def _unmarked(line: str) -> str:
    mark = _ITEM_MARK.match(line) or _HEADING_MARK.match(line)
    return line[mark.end() if mark else 0 :].strip()


def _sentences(passage: str) -> Iterator[str]:
    start = 0
    for stop in _STOP.finditer(passage, concurrent=False):
        if _ends_sentence(passage, start, *stop.span()):
            yield passage[start : stop.end()]
            start = stop.end()
    yield passage[start:]


def _ends_sentence(text: str, start: int, stop: int, after: int) -> bool:
    if text[stop] in "?!":
        is_quoted = text[stop + 1 : after].strip() != ""
        return not (is_quoted and text[after : after + 1].islower())
    if _ABBREVIATED.match(text, stop, concurrent=False):
        return _STARTER.match(text, after) is not None
    is_list_number = stop - start <= 2 and text[start:stop].isdigit()
    return not (is_list_number or _IN_A_NUMBER.match(text, stop, concurrent=False))
