"""Algorithm 2 of the DASR paper: fitting constants by comparisons alone.

A constant is anything with `+` and `*`: a number, a ciphertext, or an array that holds the same constant
of many candidates, which then move in lock step.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from causym.core.errors import InputError
from causym.formula.functions import Array

MAX_STAGES = 200
MAX_REPEATS = 1000
MIN_STEP = 1e-9  # about the noise of an encrypted constant

# (constants, index, trial) -> 1 if the loss is strictly lower with `trial` at `index`, else 0
Improves = Callable[[Sequence[Any], int, Any], Any]


class Stage(NamedTuple):
    step: float
    repeats: int
    relative: bool = False  # the step is a share of the constant


def descend(constants: Iterable[Any], schedule: Iterable[Stage], improves: Improves) -> list[Any]:
    """The constants after trying, stage by stage, a step up and a step down on each."""
    constants = list(constants)
    for stage in schedule:
        for _ in range(stage.repeats):
            for index in range(len(constants)):
                for step in (stage.step, -stage.step):
                    current = constants[index]
                    move = current * step if stage.relative else step
                    # Arithmetic in place of a branch, because the outcome may be encrypted.
                    constants[index] = current + improves(constants, index, current + move) * move
    return constants


def count_trials(schedule: Iterable[Stage], constants: int) -> int:
    return 2 * constants * sum(stage.repeats for stage in schedule)


def draw_starts(generator: np.random.Generator, *shape: int) -> Array:
    """The paper's starting values: 0.1, 0.2, ..., 3.0."""
    return generator.integers(1, 31, shape) / 10


def parse_schedule(text: str) -> tuple[Stage, ...]:
    """Stages written as `0.1 x 10, 10% x 10, 1% x 10`, which is the schedule of the authors' code."""
    if not isinstance(text, str) or text.count(",") >= MAX_STAGES:
        raise InputError(f"a schedule is text with at most {MAX_STAGES} stages, such as '0.1 x 10, 1% x 10'")
    return tuple(_parse_stage(stage.strip()) for stage in text.split(",")) if text.strip() else ()


def _parse_stage(text: str) -> Stage:
    step, _, repeats = (part.strip() for part in text.partition("x"))
    relative = step.endswith("%")
    try:
        stage = Stage(float(step.removesuffix("%")) / (100 if relative else 1), int(repeats), relative)
    except ValueError:
        stage = Stage(math.nan, 0)
    if not (MIN_STEP <= stage.step < (1 if relative else 1e6) and 1 <= stage.repeats <= MAX_REPEATS):
        raise InputError(
            f"a stage is a step of at least {MIN_STEP:g} and 1 to {MAX_REPEATS} repeats, as in '0.1 x 10' or "
            f"'1% x 10', not {text!r}"
        )
    return stage
