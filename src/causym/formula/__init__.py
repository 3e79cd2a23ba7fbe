"""The one formula type: true models, fitted models and search results all use it."""

from causym.formula.parsing import parse
from causym.formula.tree import Formula, polynomial

__all__ = ["Formula", "parse", "polynomial"]
