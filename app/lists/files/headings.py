"""The headings that say plainly what a column holds. Any other is ignored, or asked about."""

import re
from enum import StrEnum
from functools import lru_cache

from platewatch.pipeline.alphabet import normalise


class Role(StrEnum):
    """What a column holds."""

    PLATE = "plate"
    LABEL = "label"
    VALID_FROM = "valid_from"
    VALID_UNTIL = "valid_until"
    CAMERAS = "cameras"
    DAYS = "days"
    HOURS = "hours"
    TIME_ZONE = "time_zone"
    USES = "uses"
    USED = "used"
    DISPLAY_TEXT = "display_text"
    IGNORE = "ignore"


def _pattern(*parts: str) -> re.Pattern[str]:
    """For headings as `normalise` leaves them: upper case, with no spaces, signs or accents."""
    return re.compile(normalise("|".join(parts), keep="()[]?|.*$^"))


PLATE = _pattern(
    "(car|vehicle)?(licen[cs]e|number|reg|registration)?plates?(number|num|no|text)?",
    "(car|vehicle)?reg(istration)?s?(number|no|mark)?|vr[mn]",
    "(kfz|auto)?kennzeichen|kenteken|immatriculation|plaque|matricula|placa|targa|spz|rejestracja",
    "госномер|номер(автомобиля|авто|машины|тс)|车牌号?码?|(차량|자동차)번호|ทะเบียน(รถ)?",
    "(رقم)?اللوحة|(شماره)?پلاک|車両番号",
)
PERHAPS_PLATE = _pattern(
    "(car|vehicle|licen[cs]e|tag)(number|no)|(second|other)(car|vehicle)|tag|номер|ナンバー"
)
"""These may as well head a row's number, a driving licence or a key fob."""
NAME_PART = _pattern(
    "(first|last|given|family|sur|fore)name|(vor|nach)name|name|prenom|nom|имя|фамилия|отчество"
)
UNIT = _pattern(
    "(flat|unit|apartment|apt|house|room|bay|lot|plot)(number|no)?|wohnung|квартира|кв|дом|동호수"
)
NOTE = _pattern("description|notes?|comments?|备注")
"""A label only for want of another."""
MAY_LIMIT = _pattern(
    "^(end|from|to$|day|use[sd]|max)|ends?$|days?$|expir|until|valid|start|begin|date|hour|time",
    "limit|lapse|visits|entries|gate|camera|status|active|enabled|blocked|allowed|schedule",
    "gültig|datum|ablauf|zeit|срок|дата|оконч|время|дни|期|时间|기간|만료",
)
_ROLES = {
    Role.PLATE: _pattern(PLATE.pattern, PERHAPS_PLATE.pattern),
    Role.LABEL: _pattern(
        "label|(full|owner|driver|resident|tenant|guest|visitor)s?(name)?|company|address",
        "halter|naam|nombre|nome|фио|владелец|姓名|车主|이름|성명|الاسم|نام|ชื่อ|氏名|名前",
        *(each.pattern for each in (NAME_PART, UNIT, NOTE)),
    ),
    Role.VALID_FROM: _pattern(
        "(valid|effective|date)?(from|since|starts?|begins?)(date|time|on|at)?|firstday",
        "(gültig)?(ab|von)|début|desde|действуетс|开始(日期|时间)|시작일",
    ),
    Role.VALID_UNTIL: _pattern(
        "(valid|date)?(until|till?|to|through|thru|ends?|expir(y|es|ation))(date|time|on|at)?",
        "lastday|(gültig)?bis|fin|hasta|(действует)?до|(结束|截止)(日期|时间)|(종료|만료)일",
    ),
    Role.CAMERAS: _pattern("[ck]ameras?(names?)?|gates?"),
    Role.DAYS: _pattern("(week)?days"),
    Role.HOURS: _pattern("(weekly)?hours"),
    Role.TIME_ZONE: _pattern("timezone"),
    Role.USES: _pattern("(max|numberof)?uses"),
    Role.USED: _pattern("used"),
    Role.DISPLAY_TEXT: _pattern("displaytext"),
}


@lru_cache(maxsize=1024)
def plain(heading: str) -> str:
    """As the patterns want it. `Plate 2 (optional)` becomes `PLATE`."""
    return normalise(re.sub(r"(?<=\D\D\D)\d$", "", heading.partition("(")[0].strip()[:60]))


def role_of(heading: str) -> Role | None:
    if re.search("[\t;,|]", heading.partition("(")[0]):
        return None  # under a wrong separator, `plate;number` would pass for "plate number"
    return next((role for role, known in _ROLES.items() if known.fullmatch(plain(heading))), None)
