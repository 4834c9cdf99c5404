"""Takes one written date apart into its figures."""

from __future__ import annotations

import re
import unicodedata

# How each month begins in English, Spanish, Portuguese, French, German, Italian and Dutch.
MONTH_NAMES = (
    "jan ene gen",
    "feb fev",
    "mar mrz mrt maa",
    "apr abr avr",
    "may mai mag mei",
    "jun juin giu",
    "jul juil lug",
    "aug ago aou",
    "sep set",
    "oct okt out ott",
    "nov",
    "dec dez dic",
)
MONTHS = {start: number for number, starts in enumerate(MONTH_NAMES, 1) for start in starts.split()}

ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
TIME_OF_DAY = re.compile(r"(?:t|[,\s]+)\d\d?:\d\d.*$|(?<=\d{8})t\d{4,6}z?$")
WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
FEATURE_ID = re.compile(r"_[0-9a-f]{20}$")  # Earth Engine's system:index is the date and then this.
FILLERS = re.compile(r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de)\b|^(?:a|doy)(?=\d{7}$)|(?<=\d{4})m(?=\d)")
TOKEN = re.compile(r"\d+|[a-z]+")

Tokens = tuple[int, ...]


def month_number(name: str) -> int | None:
    """From a month's name or its abbreviation."""
    plain = _plain(name)
    return MONTHS.get(plain[:4]) or MONTHS.get(plain[:3])


def _plain(text: str) -> str:
    """Without case and accents. The Chinese, Japanese and Korean signs for year, month and day part the figures."""
    spaced = re.sub(r"[\u2010-\u2015\u3000-\ud7af]", " ", text)
    return unicodedata.normalize("NFKD", spaced).encode("ascii", "ignore").decode().strip().lower()


def tokens_of(text: str) -> tuple[str, Tokens]:
    """A date's shape and figures. Y is four digits, n one or two, M a month's name; longer runs give their length."""
    if usual := ISO_DATE.fullmatch(text):
        return "Y n n", tuple(map(int, usual.groups()))
    plain = _plain(text)
    if re.fullmatch(r"\d{5,}\.\d+|\d\.\d{5,}e\+?1[12]", plain):
        plain = str(int(float(plain)))
    for extra in (TIME_OF_DAY, WEEKDAY, FEATURE_ID, FILLERS):
        plain = extra.sub(" ", plain)
    shape = []
    tokens = []
    for token in TOKEN.findall(plain):
        if token.isdigit() and len(token) <= 14:
            shape.append({1: "n", 2: "n", 4: "Y"}.get(len(token), str(len(token))))
            tokens.append(int(token))
        elif month := month_number(token):
            shape.append("M")
            tokens.append(month)
        else:
            return "", ()
    # 2010.1 may be January, October as a spreadsheet saves it, or a tenth of the year.
    return ("", ()) if re.fullmatch(r"\d{4}\.\d", plain) else (" ".join(shape), tuple(tokens))
