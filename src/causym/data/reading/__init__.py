"""Reading users' tables and edge lists, as people save or type them."""

from causym.data.reading.edges import read_edges
from causym.data.reading.names import match_column, match_formula
from causym.data.reading.table import read_user_table

__all__ = ["match_column", "match_formula", "read_edges", "read_user_table"]
