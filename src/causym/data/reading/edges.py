"""Reading a user's edge list into a graph over a table's columns."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from causym.core.errors import InputError, errors_at
from causym.data.reading.files import read_bytes
from causym.data.reading.formats import is_parquet, read_grid
from causym.data.reading.grid import Grid, is_blank
from causym.data.reading.names import fits_a_column, match_column, match_name
from causym.data.reading.parquet import parquet_columns, stored_column
from causym.graph.graph import Graph, Pair

HEADER_WORDS = {
    "source": ("source", "from", "parent", "cause", "src", "start", "tail", "node1", "var1"),
    "target": ("target", "to", "child", "effect", "dst", "destination", "end", "head", "node2", "var2"),
    "kind": ("kind", "type", "edgetype"),
}
INCOMPLETE = "an edge needs a source and a target, but the row is"
KINDS = {"arrow": "arrows", "directed": "arrows", "undirected": "undirected", "bidirected": "bidirected"}


def read_edges(
    path: str | Path,
    columns: Iterable[str],
    *,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    separator: str | None = None,
    header_line: int | None = None,
) -> Graph:
    """Read one edge per row, from source to target. Every one of `columns` becomes a node."""
    nodes = tuple(columns)
    node_named = cache(lambda name: match_column(name, nodes))
    edges: dict[str, list[Pair]] = {field: [] for field in KINDS.values()}
    with errors_at(path):
        content = read_bytes(path)
        if is_parquet(content):
            rows = _parquet_rows(content)
        else:
            grid = read_grid(
                content, path, sheet=sheet, encoding=encoding, separator=separator, header_line=header_line
            )
            if header_line is None:
                _check_title(grid, nodes)
            used = [cells.to_pylist() for cells in grid.columns if not is_blank(cells)]
            rows = [(grid.place(index), row) for index, row in enumerate(zip(*used, strict=True))]

        place, first = rows[0]
        with errors_at(place):
            header = _header(first, nodes, declared=header_line is not None)
            roles = header or _roles_by_position(first)
        for place, row in rows[1 if header else 0 :]:
            with errors_at(place):
                cell = {role: row[position] for role, position in roles.items()}
                if not (cell["source"] and cell["target"]):
                    raise InputError(f"{INCOMPLETE} {row!r}")
                source, target = node_named(cell["source"]), node_named(cell["target"])
                kind = match_name("kind", cell.get("kind") or "arrow", KINDS)
                edges[KINDS[kind]].append((source, target))
        return Graph(nodes, edges["arrows"], edges["undirected"], edges["bidirected"])


def _check_title(grid: Grid, nodes: tuple[str, ...]) -> None:
    """Refuse an edge that, for lack of a cell, looks like a title."""
    for line, cells in grid.title:
        if any(fits_a_column(cell, nodes) for cell in cells):
            raise InputError(f"{grid.line_word} {line}: {INCOMPLETE} {tuple(cells)!r}")


def _parquet_rows(content: bytes) -> list[tuple[str, tuple[str, ...]]]:
    columns = [
        [name, *stored_column(name, cells, True).fillna("")] for name, cells in parquet_columns(content)
    ]
    return [
        (f"row {index}" if index else "header", row) for index, row in enumerate(zip(*columns, strict=True))
    ]


def _header(row: tuple[str, ...], nodes: tuple[str, ...], declared: bool) -> dict[str, int] | None:
    """The position of each role, if the row is a header."""
    words = [re.sub(r"[\W_]", "", cell.casefold()) for cell in row]
    found = {
        role: [i for i, word in enumerate(words) if word in usual] for role, usual in HEADER_WORDS.items()
    }
    if not (found["source"] and found["target"]):
        return _roles_by_position(row) if declared else None
    for role, positions in found.items():
        if len(positions) > 1:
            raise InputError(f"both {row[positions[0]]!r} and {row[positions[1]]!r} could give the {role}")
    roles = {role: positions[0] for role, positions in found.items() if positions}
    if not declared and all(fits_a_column(cell, nodes) for cell in row):
        raise InputError(
            f"{', '.join(row)} may be a header or an edge, as the table has such columns; "
            "start with the header from,to,kind or set header_line"
        )
    return roles


def _roles_by_position(row: tuple[str, ...]) -> dict[str, int]:
    if len(row) not in (2, 3):
        raise InputError(
            f"an edge list needs two columns, or a header with source and target, not {row[:6]!r}"
        )
    return {role: position for position, role in enumerate(list(HEADER_WORDS)[: len(row)])}
