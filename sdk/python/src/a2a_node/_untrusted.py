"""Text that others wrote, made fit to put before a model."""

import re
import unicodedata

# These count as letters, marks or symbols, yet show as nothing.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def clean(text: object, size: int) -> str:
    """As `clean_lines`, but returns one line."""
    return clean_lines(" ".join(str(text).split()), size)


def clean_lines(text: str, size: int) -> str:
    """Returns at most `size` visible characters, with their lines and indentation.

    A run of hidden characters becomes one U+FFFD. "<" becomes "‹", since hosts fence a result in with tags.
    """
    text = "\n".join(text.splitlines())
    kept = text if len(text) <= size else text[: size - 1] + "…"
    visible = "".join("\ufffd" if _is_hidden(character) else character for character in kept)
    return re.sub("\ufffd+", "\ufffd", visible).replace("<", "‹")


def _is_hidden(character: str) -> bool:
    if character in "\n\t":
        return False
    return unicodedata.category(character).startswith("C") or _BLANK.match(character) is not None
