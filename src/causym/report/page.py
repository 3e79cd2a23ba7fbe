"""The report: one HTML page that needs no other file."""

import base64
from collections.abc import Iterable
from pathlib import Path

from causym.bench.plan import Plan
from causym.core.files import write_text
from causym.report.captions import caption
from causym.report.problems import problems
from causym.report.tables import Tables
from causym.report.templates import render


def write_page(plan: Plan, images: Iterable[str], path: str | Path) -> None:
    """`images` are the PNG files of the plan's figures, in order."""
    tables = Tables(plan)
    failed, missing = problems(plan)
    runs = tables.runs.assign(
        ok=tables.runs["status"] == "ok",
        extended=tables.runs["extension"].notna(),
        dor_tarsi=tables.runs["extension"] == "dor_tarsi",
    )
    runs = runs[runs["engine"].notna()]  # an existing equation runs nothing
    totals = runs.groupby(["dataset", "method"], sort=False).agg(
        iterations=("ok", "size"),
        **{name: (name, "sum") for name in ("ok", "extended", "dor_tarsi", "cpu_seconds")},
    )
    page = render(
        "page.html",
        plan=plan,
        labels={name: each.label for name, each in plan.datasets.items()}
        | {name: each.label for name, each in plan.tasks.items()},
        failed=failed,
        missing=missing,
        claims=tables.claims.to_dict("records"),
        figures=[
            (figure, caption(figure), base64.b64encode(Path(image).read_bytes()).decode())
            for figure, image in zip(plan.figures.values(), images, strict=True)
        ],
        versions=tables.versions.groupby("package")["version"].agg(" and ".join).to_dict(),
        mixed=sorted(set(tables.versions["package"][tables.versions["package"].duplicated()])),
        totals=totals.reset_index().to_dict("records"),
    )
    write_text(path, page)
