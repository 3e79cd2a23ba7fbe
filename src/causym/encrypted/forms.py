"""The candidates of an encrypted search, and its outcome."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from causym.core.errors import InputError, errors_at
from causym.encrypted.limits import MAX_CANDIDATES
from causym.encrypted.study import Study
from causym.regression.dasr.candidates import count_strings, distinct, neighbours, normalise, with_constants
from causym.regression.dasr.kexpression import Tree, read_base

MAX_FORM_CHARACTERS = 500
_MAX_STRINGS = 100_000

Progress = Callable[[str], None]


class Found(NamedTuple):
    tree: Tree
    constants: Mapping[int, Sequence[float]]  # of each stratum that has rows
    unresolved: int
    rounds: int
    queries: int
    comparisons: int


def read_form(text: str, study: Study) -> Tree:
    """Every number is a constant to fit, and so is each `C`. A column named C goes in backticks."""
    if len(text) > MAX_FORM_CHARACTERS:
        raise InputError(f"a form may have {MAX_FORM_CHARACTERS} characters, not {len(text):,}")
    numbered = re.sub(r"`[^`]*`|\bC\b", lambda match: "1" if match[0] == "C" else match[0], text)
    with errors_at(f"in {text!r}, whose features must have limits"):
        return read_base(numbered, study.features)


def list_candidates(study: Study, bases: Sequence[str], forms: Sequence[str]) -> list[Tree]:
    """`forms` if there are any. Else all within two changes of the bases, or in rows mode the bases alone."""
    if len(forms or bases) > MAX_CANDIDATES:
        raise InputError(f"a search takes {MAX_CANDIDATES:,} candidates, not {len(forms or bases):,}")
    trees = [read_form(text, study) for text in forms or bases]
    if not trees:
        raise InputError("DASR-HE needs a base equation, or a list of candidates")
    if forms or study.mode == "rows":
        if bare := [tree for tree in trees if not tree.constants]:
            raise InputError(f"the candidate {bare[0]} has no constant to fit")
        return trees
    if count_strings(trees, study.features) > _MAX_STRINGS:
        raise InputError(
            f"the bases have over {_MAX_STRINGS:,} neighbours; shorten them, or use fewer features"
        )
    found = [each.tree for each in with_constants(distinct(neighbours(trees, study.features), normalise))]
    if len(found) > MAX_CANDIDATES:
        raise InputError(f"a search takes {MAX_CANDIDATES:,} candidates, and the bases give {len(found):,}")
    return sorted(found, key=lambda tree: sum(1 for _ in tree.walk()))  # ties then go to the shorter
