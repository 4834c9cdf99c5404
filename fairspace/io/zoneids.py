"""A zone's own identifier, by which its figures join the user's other tables."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

# From the surest to the least sure.
IDENTIFIER_NAMES = (
    r"geoid\d*|fips|nuts_?id|p_?code|insee|ags",
    r"(zone|county|district|region|adm\d?)?_?(id|code|key)",
    r".*(geoid|fips|pcode).*|gid_?\d",
    r".*(_id|code|_cd|_key|_no|_nr)\d*|(id|cd|cod|code)_.*",
    r".*id",
)
ROW_NUMBERS = ("fid", "objectid", "ogc_fid", "oid")


def zone_identifiers(frame: pd.DataFrame, numbers: np.ndarray) -> list[str]:
    """As text: a field that is named like an identifier and tells the zones apart, or else the zones' numbers."""
    telling = [
        name
        for name in frame.select_dtypes(exclude="geometry")
        if frame[name].notna().all() and frame[name].is_unique and name.lower() not in ROW_NUMBERS
    ]
    for pattern in IDENTIFIER_NAMES:
        for name in telling:
            if re.fullmatch(pattern, name, re.IGNORECASE):
                return [str(value) for value in frame[name].convert_dtypes()]
    return [str(number) for number in numbers]
