"""Tables as CSV files that any spreadsheet opens rightly."""

import re

import pandas as pd

FORMULA = re.compile(r"^(?=[=+\-@\t\r])(?![-+]?\d+(\.\d+)?$)")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8, with an apostrophe before any text that a spreadsheet would run as a formula."""

    def defused(value: object) -> object:
        return FORMULA.sub("'", value) if isinstance(value, str) else value

    safe = table.rename(columns=defused)
    for name in safe.select_dtypes(["object", "string"]):
        safe[name] = safe[name].map(defused)
    text = safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    # Excel takes a file without a byte-order mark for the local code page.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")
