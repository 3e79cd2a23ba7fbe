"""Filling in the HTML pages."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2


def render(template: str, **values: Any) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return pages.get_template(template).render(version=version("causym"), **values)
