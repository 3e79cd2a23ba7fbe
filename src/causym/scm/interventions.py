"""Checking the `do` of a query, and applying it."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from causym.core.errors import InputError, unknown_name
from causym.scm.columns import Column

Do = Mapping[Any, Any]


class ExtrapolationWarning(UserWarning):
    """An intervention sets a column to values that the model was not fitted on."""


class Interventions:
    """Each column is set to one value, to a value per row, or to a function of what it would have been."""

    def __init__(self, do: Do | None, types: Mapping[str, Column], set_aside: Mapping[str, str]) -> None:
        if not isinstance(do, Mapping | None):
            raise InputError(f"do must map columns to values or functions, not be a {type(do).__name__}")
        self._settings = {str(name): setting for name, setting in (do or {}).items()}
        self._types = types
        self.outside_range: dict[str, str] = {}
        for name in self._settings:
            if name in set_aside:
                raise InputError(f"{name!r} is not in the model: {set_aside[name]}")
            if name not in types:
                raise unknown_name("column", name, types)

    def __contains__(self, name: str) -> bool:
        return name in self._settings

    def is_hard(self, name: str) -> bool:
        """Whether the column is set without regard to its old value."""
        return name in self and not callable(self._settings[name])

    def apply(self, name: str, old: np.ndarray) -> np.ndarray:
        """The new values. They may be missing only where the old ones are."""
        column, setting = self._types[name], self._settings[name]
        if callable(setting):
            setting = setting(np.asarray(column.decode(old)) if column.levels else old.copy())
        if np.ndim(setting) == 0:
            new = np.full(len(old), column.encode([np.asarray(setting).item()])[0])
        elif np.shape(setting) == old.shape:
            new = column.encode(setting)
        else:
            raise InputError(f"{name!r} needs one value or {len(old)}, not the shape {np.shape(setting)}")
        if (np.isnan(new) & ~np.isnan(old)).any():
            raise InputError(f"{name!r} cannot be set to a missing value")
        if column.dtype.startswith("bool") and len(odd := new[(new != 0) & (new != 1) & ~np.isnan(new)]):
            raise InputError(f"{name!r} takes true or false, not {odd[0]:g}")
        low, high = column.observed
        if len(outside := new[(new < low) | (new > high)]):
            farthest = outside[np.abs(outside - (low + high) / 2).argmax()]
            self.outside_range[name] = (
                f"{name!r} is set to {farthest:g}, outside its observed range of {low:g} to {high:g}: "
                "the answer is an extrapolation"
            )
        return new

    def warn(self) -> None:
        for message in self.outside_range.values():
            warnings.warn(message, ExtrapolationWarning, stacklevel=3)
