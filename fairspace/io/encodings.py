"""Turns bytes into text."""

from __future__ import annotations

import re

# Unicode, and the code pages in which Excel and desktop GIS save.
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
EUROPEAN = ("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1257", "mac-roman")
ASIAN = ("cp874", "cp932", "cp949", "cp1255", "cp1256", "big5hkscs", "gb18030")
ENCODINGS = UNICODE + EUROPEAN + ASIAN
WORD = re.compile(rb"[A-Za-z\x80-\xff][\x00\x40-\x7b\x80-\xff]*")
BYTE_ORDER_MARKS = (b"\xff\xfe", b"\xfe\xff")


def encoding_of(data: bytes) -> str:
    """The name of the codec that reads the data."""
    import chardet  # Late, since most files are ASCII and never come here.

    # A table's figures and repeats would drown the few words that show its language.
    words = b" ".join(dict.fromkeys(WORD.findall(data))) + b" "
    is_wide = data.startswith(BYTE_ORDER_MARKS) or b"\0" in data[:4]
    found = chardet.detect(data if is_wide else words, include_encodings=ENCODINGS, compat_names=False)
    return found["encoding"] or "utf-8"


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data)).removeprefix("\ufeff")
