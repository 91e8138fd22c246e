"""The characters that a plate can hold, and how typed text maps onto them."""

import string
import unicodedata

DIGITS = string.digits
LETTERS = string.ascii_uppercase
PROVINCES = "京津冀晋蒙辽吉黑沪苏浙皖闽赣鲁豫鄂湘粤桂琼渝川贵云藏陕甘青宁新"
CHINESE_MARKS = "学警挂港澳使领"
ALPHABET = DIGITS + LETTERS + PROVINCES + CHINESE_MARKS
MAX_CHARACTERS = 12
INDEX = {character: index for index, character in enumerate(ALPHABET)}

# Many plate typefaces draw these pairs alike, so a comparison never tells them apart.
TWINS = {"O": "0", "I": "1"}

_FOLD_TWINS = str.maketrans(TWINS)
_CYRILLIC_TO_LATIN = str.maketrans("АВЕІКМНОРСТУХ", "ABEIKMHOPCTYX")


def normalise(typed: str, keep: str = "") -> str:
    """Write typed text as a plate is reported: `ab-12 öх` becomes `AB12OX`.

    Characters in `keep`, such as wildcards, are not dropped as separators.
    """
    unaccented = unicodedata.normalize("NFKD", typed).upper().translate(_CYRILLIC_TO_LATIN)
    kept = "".join(c for c in unaccented if c.isalnum() or c in keep)
    return unicodedata.normalize("NFC", kept)  # rejoins Hangul syllables


def fold_twins(text: str) -> str:
    """The key under which two spellings of one plate are equal."""
    return text.translate(_FOLD_TWINS)
