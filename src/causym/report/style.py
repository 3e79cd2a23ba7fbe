"""The look that all figures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import matplotlib
import seaborn as sns

from causym.bench.methods import TRUE_SAMPLE, Method
from causym.bench.plan import Plan

MUTED = "#666666"
_MARKERS = "osD^vP<X>*hp"


@contextmanager
def theme() -> Iterator[None]:
    with (
        sns.axes_style("whitegrid"),
        sns.plotting_context("paper", 1.15),
        matplotlib.rc_context({"grid.color": "#ebebeb", "legend.frameon": False, "pdf.fonttype": 42}),
    ):
        yield


def plain(text: str) -> str:
    """`text` with nothing that matplotlib would typeset as mathematics."""
    return text.replace("$", r"\$")


def marker(plan: Plan, method: Method) -> str:
    """Like its colour, a method's marker is the same in every figure."""
    return _MARKERS[list(plan.methods).index(method.id) % len(_MARKERS)]


def line_style(method: Method) -> Literal["-", "--"]:
    return "--" if method.uses(TRUE_SAMPLE) else "-"
