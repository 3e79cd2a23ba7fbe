"""The report: one HTML page that needs no other file."""

import base64
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import jinja2

from causym.bench.plan import Plan
from causym.core.files import write_text
from causym.report.captions import caption
from causym.report.claims import judge
from causym.report.inputs import PAGE_TEMPLATE
from causym.report.miic_sr_claims import CLAIMS
from causym.report.problems import problems
from causym.report.results import Results


def write_page(plan: Plan, images: Iterable[str], path: str | Path) -> None:
    """`images` are the PNG files of the plan's figures, in order."""
    results = Results(plan, plan.cells)
    failed, missing = problems(plan)
    runs = results.runs.assign(
        ok=results.runs["status"] == "ok",
        extended=results.runs["extension"].notna(),
        dor_tarsi=results.runs["extension"] == "dor_tarsi",
    )
    totals = runs.groupby(["dataset", "method"], sort=False).agg(
        iterations=("ok", "size"),
        **{name: (name, "sum") for name in ("ok", "extended", "dor_tarsi", "cpu_seconds")},
    )
    template = jinja2.Template(
        PAGE_TEMPLATE.read_text("utf-8"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = template.render(
        plan=plan,
        version=version("causym"),
        failed=failed,
        missing=missing,
        claims=judge(CLAIMS, results).to_dict("records"),
        figures=[
            (figure, caption(figure), base64.b64encode(Path(image).read_bytes()).decode())
            for figure, image in zip(plan.figures.values(), images, strict=True)
        ],
        totals=totals.reset_index().to_dict("records"),
    )
    write_text(path, page)
