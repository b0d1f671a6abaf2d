"""Numbers and paths as people type and paste them."""

import os
import re
from pathlib import Path

UNIT = re.compile(r"(?<=\d) ?(x|\u00d7|fps|°|s)$", re.IGNORECASE)
DECIMAL_COMMA = re.compile(r"([\d:]*),(?!000$|\d{3} ?[kmg])(\d+\D*)", re.IGNORECASE)  # 1,000 and 12,500k are thousands.
QUOTED = re.compile(r"""(["'])(.+)\1""", re.DOTALL)


def typed_number(text: str) -> str:
    """So that 2,5 is 2.5, and 60 fps is 60."""
    text = UNIT.sub("", text.strip())
    return f"{match[1]}.{match[2]}" if (match := DECIMAL_COMMA.fullmatch(text)) else text


def typed_path(text: str, base: Path) -> Path:
    """File managers copy a path with quotes around it. One that exists just as it is written is left alone."""
    return base / text if os.path.lexists(base / text) else base / unquoted(text)


def unquoted(text: str) -> str:
    text = text.strip()
    return os.path.expanduser(match[2] if (match := QUOTED.fullmatch(text)) else text)  # noqa: PTH111
