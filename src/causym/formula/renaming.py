"""Renaming the variables in a text, and leaving the rest as it was typed."""

import re
from collections.abc import Callable

from causym.formula.conditions import QUOTED
from causym.formula.parsing import OPERAND, check_text
from causym.formula.tree import variable

_PIECE = re.compile(rf"(?:{OPERAND})(?P<call>\s*\()?|{QUOTED}", re.VERBOSE)


def renamed(text: str, rename: Callable[[str], str]) -> str:
    """A formula or a comparison with its variables renamed. Functions, `pi` and quoted words stay."""

    def respelled(piece: re.Match[str]) -> str:
        name = piece["name"] or (piece["quoted"] or "").replace("``", "`")
        if not name or piece["call"] or piece["name"] == "pi":
            return piece[0]
        new = rename(name)
        return piece[0] if new == name else str(variable(new))

    check_text(text)
    return _PIECE.sub(respelled, text)
