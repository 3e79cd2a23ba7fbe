"""The look that all figures share."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import matplotlib
import seaborn as sns
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from causym.bench.methods import TRUE_SAMPLE, Method
from causym.bench.plan import Plan
from causym.formula.tree import number

MUTED = "#666666"
MARKERS = "osD^vP<X>*hp"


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
    return MARKERS[list(plan.methods).index(method.id) % len(MARKERS)]


def line_style(method: Method) -> Literal["-", "--"]:
    return "--" if method.uses(TRUE_SAMPLE) else "-"


def log_ticks(axis: Axis, low: float, high: float, zero: float = 0.0) -> None:
    """Plain numbers, as many as the span has room for. A tick at `zero` stands for all below it."""
    spans = {8: (1, 1.5, 2, 3, 5, 7), 60: (1, 2, 5), 1000: (1, 3)}
    steps = next((steps for span, steps in spans.items() if high < span * low), (1,))
    axis.set_major_locator(LogLocator(subs=steps, numticks=12))
    axis.set_major_formatter(
        FuncFormatter(lambda tick, _: "≤ " * math.isclose(tick, zero) + typeset_number(tick))
    )
    axis.set_minor_formatter(NullFormatter())


def typeset_number(value: float) -> str:
    return f"${number(value).to_latex(digits=3)}$"
