"""Names and other words that people type."""

import unicodedata

from doorward.store.refusals import InvalidField

LONGEST = {"name": 200, "category": 100, "reason": 2000, "note": 2000}
_ONE_LINE = {"name", "category"}
_BREAKS = {"Cc", "Zl", "Zp"}  # Unicode's categories for control codes and line separators.
_UNSEEN = {"Cf", "Zs"}  # Those for zero-width marks and spaces.


def fold(text: str) -> str:
    """What is the same in all spellings of `text` that differ only in case, form or spacing."""
    compatible = unicodedata.normalize("NFKC", text)
    return " ".join(unicodedata.normalize("NFKC", compatible.casefold()).split())


def checked(field: str, text: str) -> str:
    """`text` as it is stored in `field`, one of the keys of LONGEST."""
    text = text.strip()
    if len(text) > LONGEST[field]:
        raise InvalidField(f"The {field} is longer than {LONGEST[field]:,} characters: shorten it.")
    if field in _ONE_LINE and any(unicodedata.category(letter) in _BREAKS for letter in text):
        raise InvalidField(f"The {field} holds a line break or a control code: remove it.")
    if field == "name" and all(unicodedata.category(letter) in _UNSEEN for letter in text):
        raise InvalidField("The name is empty: give the subject one.")
    return unicodedata.normalize("NFC", text)
