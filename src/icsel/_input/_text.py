"""Tell categories from numbers and dates that were read as text."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from typing import Any

from icsel._input._arrays import DATE_MEND
from icsel._input._layout import listing

_SIGN = r"[-+\u2212\u2013]?"
_MONEY = r"(?:[A-Z]{0,2}[$\u00a2-\u00a5\u20a0-\u20bf]|USD|EUR|GBP|CHF)"
_NUMBER = re.compile(
    rf"['(]?{_SIGN}(?:{_MONEY}\s?{_SIGN})?[.,]?\d+(?:[.,'\u2019\s]\d+)*\.?(?:[eE][-+]?\d+)?"
    rf"\s?(?:%|{_MONEY})?[-)]?"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}"
    rf"|\d\d?[-\s]{_MONTH}[-,\s]+\d{{2,4}}|{_MONTH}\s\d\d?,?\s\d{{4}})(?:[T,\s]+\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_GAP = re.compile(
    r"[-\u2013\u2014?.*]*|n[./]?a\.?|nan|null|none|missing|unknown|<na>|\\n|#.*|[-+]?inf",
    re.IGNORECASE,
)
_SAMPLE = 200
_OR_DECLARE = "If its values are categories, give it a categorical dtype"


def check_text(name: Hashable, levels: Sequence[Any]) -> None:
    """Refuse a text column that would be misread as categories."""
    sample = [level.strip() for level in levels[:: len(levels) // _SAMPLE + 1]]
    values = [text for text in sample if not _GAP.fullmatch(text)]
    if dates := _prevailing(_DATE, values):
        raise TypeError(
            f"column {name!r} holds dates as text, such as {dates[0]!r}: {DATE_MEND}. {_OR_DECLARE}"
        )
    if numbers := _prevailing(_NUMBER, values):
        others = [text for text in sample if not _NUMBER.fullmatch(text)]
        raise TypeError(
            f"column {name!r} holds numbers as text, such as {numbers[0]!r}"
            + (f", beside {listing(others, 3)}" if others else "")
            + ": convert it to numbers, or read the file with its own decimal mark and marks for "
            f"missing values. {_OR_DECLARE}"
        )
    check_spelling(name, levels)


def check_spelling(name: Hashable, levels: Sequence[Any]) -> None:
    spelling: dict[str, str] = {}
    for level in levels:
        if (first := spelling.setdefault(_gist(level), level)) != level:
            raise ValueError(
                f"column {name!r} has both {first!a} and {level!a}: spell each level one way. "
                "If they do differ, give it a categorical dtype"
            )


def _gist(level: str) -> str:
    """Strip a level of the ways in which one word gets typed differently."""
    text = " ".join(unicodedata.normalize("NFKC", level).split()).strip("\0\ufeff\u200b")
    folded = text.rstrip(".").casefold()
    # Case tells short codes apart, such as the genotypes AA, Aa and aa.
    return folded if len(folded) > 2 or folded == "no" else text


def _prevailing(pattern: re.Pattern[str], texts: list[str]) -> list[str]:
    """Return the matches, if the rest are strays. "1", "2", "3+" are categories."""
    matches = list(filter(pattern.fullmatch, texts))
    strays = len(texts) - len(matches)
    return matches if strays * 10 <= len(matches) else []
