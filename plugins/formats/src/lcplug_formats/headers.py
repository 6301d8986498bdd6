"""A FITS header's values. rustfits copies the header for each: a dozen cost a fifth of a read."""

import re
from operator import itemgetter
from typing import Any

KEYWORD_LENGTH = 8
PLAIN_VALUE = re.compile(r"= +(?:(-?\d+)(\.\d*)?|'([^'&]*)')(?: */| *$)")


class Header:
    """Plain numbers and text are taken from their cards, and rustfits parses any other."""

    def __init__(self, header: Any, behind: Header | None = None) -> None:
        self.cards: list[str] = header.cards
        self._header, self._behind = header, behind
        # Of two cards with one keyword, the first counts.
        last_first = self.cards[::-1]
        keywords = map(itemgetter(slice(KEYWORD_LENGTH)), last_first)
        self._card_of = dict(zip(keywords, last_first, strict=True))

    def get(self, keyword: str) -> Any:
        found = self._own(keyword)
        return self._behind.get(keyword) if found is None and self._behind else found

    def _own(self, keyword: str) -> Any:
        is_long = len(keyword) > KEYWORD_LENGTH
        if not (
            card := self._card_of.get("HIERARCH" if is_long else keyword.ljust(KEYWORD_LENGTH))
        ):
            return None
        if is_long or not (plain := PLAIN_VALUE.match(card, KEYWORD_LENGTH)):
            return self._header.get(keyword)
        whole, fraction, text = plain.groups()
        return text.rstrip() if not whole else float(whole + fraction) if fraction else int(whole)
