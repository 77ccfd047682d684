"""Text that others wrote, made fit to put before a model."""

import re
import unicodedata

# These count as letters, marks or symbols, yet show as nothing.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def clean(text: object, size: int) -> str:
    """Returns one line of at most `size` visible characters.

    A run of hidden characters becomes one U+FFFD. "<" becomes "‹", since hosts fence a result in with tags.
    """
    line = " ".join(str(text).split())
    visible = "".join("\ufffd" if _is_hidden(character) else character for character in cut(line, size))
    return re.sub("\ufffd+", "\ufffd", visible).replace("<", "‹")


def cut(text: str, size: int) -> str:
    return text if len(text) <= size else text[: size - 1] + "…"


def _is_hidden(character: str) -> bool:
    return unicodedata.category(character).startswith("C") or _BLANK.match(character) is not None
