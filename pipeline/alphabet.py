"""The characters that a plate can hold, and how printed and typed text map onto them.

A reader gives symbols in printed order: by row, from the left. A plate's text is what a local would
type. The two differ only where Arabic script runs from the right.
"""

import re
import string
import unicodedata

DIGITS = string.digits
LETTERS = string.ascii_uppercase
PROVINCES = "京津冀晋蒙辽吉黑沪苏浙皖闽赣鲁豫鄂湘粤桂琼渝川贵云藏陕甘青宁新"
CHINESE_MARKS = "学警挂港澳使领"
ALPHABET = DIGITS + LETTERS + PROVINCES + CHINESE_MARKS
"""The symbols of a model that names none of its own."""
INDEX = {character: index for index, character in enumerate(ALPHABET)}
MAX_CHARACTERS = 12

HANGUL = (
    "가나다라마거너더러머버서어저고노도로모보소오조구누두루무부수우주바사아자배하허호"
    "울경기인천강원충북남대전산광제세종"
)
ARABIC = "ابپتثجحدرزژسشصطعفقكلمنهوي"
TUNISIA = "\ue000"
"""One symbol for the word تونس, which is printed joined."""
THAI = "กขคฆงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ"
KANA = "あいうえかきくけこさすせそたちつてとなにぬねのはひふほまみむめもやゆよらりるれろわをばぎヶ"
KANJI = (
    "札幌函館旭室蘭苫小牧釧路知床帯広十勝北見森弘前八戸岩手盛岡平泉宮城仙台秋田山形庄内福島会"
    "郡白河水土浦宇都那須日光群馬橋高崎大口所沢越熊谷春部千葉成習志野市船袖原柏松品世練杉並板"
    "足立江東葛飾王子多摩横浜南相模梨富士潟長上本諏訪安曇信州石金井岐阜飛騨静沼伊豆名古屋豊三"
    "尾張一重鈴鹿四勢滋賀阪和堺奈良鳥歌神姫取根出雲倉敷下関徳香愛媛九久留米筑佐保分児奄美沖縄"
)
SYMBOLS = ALPHABET + HANGUL + ARABIC + TUNISIA + THAI + KANA + KANJI
"""All that the shipped country files use, and so what a new model is taught."""

# Many plate typefaces draw these pairs alike, so a comparison never tells them apart.
TWINS = {"O": "0", "I": "1"}

_TUNISIA_SPELLED = "تونس"
_ARABIC_YEH, _PERSIAN_YEH = "\u064a", "\u06cc"
_FOLD_TWINS = str.maketrans(TWINS | {_PERSIAN_YEH: _ARABIC_YEH})
_ONE_FORM = str.maketrans(
    "АВЕІКМНОРСТУХ" + "ΑΒΕΖΗΙΚΜΝΟΡΤΥΧ" + "ĐØŁ" + "یىېکھہەٱ" + "ケ",
    "ABEIKMHOPCTYX" + "ABEZHIKMNOPTYX" + "DOL" + "يييكههها" + "ヶ",
    "ـー",  # strokes that lengthen, and are typed for a dash
)
# Accents are dropped, but these marks make another letter: Indic, Thai, Lao, Burmese, Khmer, kana.
_SPELLING_MARK = re.compile("[\u0900-\u109f\u1780-\u17d3\u3099\u309a]")
_EGYPTIAN_PRINTED = re.compile("([0-9][0-9 ]*?)( ?)([ا-ي](?: ?[ا-ي]){1,2})")
_EGYPTIAN_TYPED = re.compile("([ا-ي]{2,3})([0-9]+)")
_LOCAL_HABITS = (
    (re.compile("(?<=[0-9])ايران(?=[0-9])"), ""),  # printed above the last two digits
    (re.compile("(?<=[0-9])الف(?=[0-9])"), "ا"),  # the letter is printed by its name
    (re.compile(f"(?<=[0-9]){_ARABIC_YEH}(?=[0-9])"), _PERSIAN_YEH),
    (re.compile("([ก-ฮ][0-9]{1,4})[ก-๎]{3,}$"), r"\1"),  # the province
    (re.compile("\u0e4d\u0e32"), "\u0e33"),  # a Thai vowel that Unicode splits and never rejoins
)


def normalise(typed: str, keep: str = "") -> str:
    """Write typed text as a plate is reported: `ab-12 öх` becomes `AB12OX`, and `٣` becomes `3`.

    Characters in `keep`, such as wildcards, are not dropped as separators.
    """
    split = unicodedata.normalize("NFKD", typed).upper().translate(_ONE_FORM)
    kept = "".join(str(int(c)) if c.isdecimal() else c for c in split if c in keep or _spells(c))
    if kept.isascii():
        return kept
    for habit, plain in _LOCAL_HABITS:
        kept = habit.sub(plain, kept)
    return unicodedata.normalize("NFC", kept)  # rejoins Hangul syllables and voiced kana


def fold_twins(text: str) -> str:
    """The key under which two spellings of one plate are equal."""
    return text.translate(_FOLD_TWINS)


def as_typed(symbols: str) -> str:
    """The text of symbols in printed order. Spaces keep their places between the groups."""
    if symbols.isascii():
        return symbols
    if egyptian := _EGYPTIAN_PRINTED.fullmatch(symbols):
        number, gap, letters = egyptian.groups()
        return letters[::-1] + gap + number
    return symbols.replace(TUNISIA, _TUNISIA_SPELLED).replace(_ARABIC_YEH, _PERSIAN_YEH)


def as_printed(text: str) -> str:
    """The symbols of a plate's text, in printed order."""
    symbols = as_symbols(text)
    if egyptian := _EGYPTIAN_TYPED.fullmatch(symbols):
        return egyptian[2] + egyptian[1][::-1]
    return symbols


def as_symbols(text: str) -> str:
    """Text in a reader's symbols, with its order left alone."""
    return text.replace(_TUNISIA_SPELLED, TUNISIA).replace(_PERSIAN_YEH, _ARABIC_YEH)


def _spells(character: str) -> bool:
    is_mark = unicodedata.category(character).startswith("M")
    return bool(_SPELLING_MARK.match(character)) if is_mark else character.isalnum()
