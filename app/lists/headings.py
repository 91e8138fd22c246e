"""Tells from a column's heading what it holds."""

import re
from typing import Literal

from platewatch.pipeline.alphabet import normalise

Field = Literal["plate", "label", "valid_from", "valid_until", "cameras"]

# Headings as `normalise` leaves them: upper case, with no spaces, signs or accents.
_PATTERNS: dict[Field, str] = {
    "plate": "(CAR|VEHICLE)?(LICEN[CS]E|NUMBER|REG|REGISTRATION)?PLATES?(NUMBER|NUM|NO|TEXT)?"
    "|(CAR|VEHICLE)?REG(ISTRATION)?(NUMBER|NO|MARK)?|(CAR|VEHICLE|LICEN[CS]E)(NUMBER|NO)|VR[MN]"
    "|(KFZ)?KENNZEICHEN|KENTEKEN|IMMATRICULATION|PLAQUE|MATRICULA|PLACA|TARGA|SPZ|REJESTRACJA"
    f"|{normalise('(гос)?номер', keep='()?')}|车牌号?码?",
    "label": "LABEL|(FULL|OWNER|DRIVER)?NAME|OWNER|DRIVER|RESIDENT|DESCRIPTION|NOTES?|COMMENTS?"
    f"|HALTER|NAAM|NOM|NOMBRE|NOME|{normalise('имя|фио|владелец', keep='|')}|姓名|车主|备注",
    "valid_from": "(VALID|EFFECTIVE|DATE)?(FROM|SINCE|STARTS?|BEGINS?)(DATE|TIME|ON|AT)?"
    "|(GULTIG)?(AB|VON)|DEBUT|DESDE|开始(日期|时间)",
    "valid_until": "(VALID|DATE)?(UNTIL|TILL?|TO|THROUGH|THRU|ENDS?|EXPIR(Y|ES|ATION))"
    "(DATE|TIME|ON|AT)?|(GULTIG)?BIS|FIN|HASTA|(结束|截止)(日期|时间)",
    "cameras": "[CK]AMERAS?(NAMES?)?|GATES?",
}


def field_of(heading: str) -> Field | None:
    name = normalise(heading.partition("(")[0])
    return next((f for f, pattern in _PATTERNS.items() if re.fullmatch(pattern, name)), None)
