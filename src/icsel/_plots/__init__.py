"""Pictures of results. matplotlib is loaded on first use, and users' labels are only ever text."""

from icsel._plots._grids import draw_items, draw_rivals
from icsel._plots._model import draw_coefficients, draw_path
from icsel._plots._orders import draw_order_counts, draw_orders

__all__ = [
    "draw_coefficients",
    "draw_items",
    "draw_order_counts",
    "draw_orders",
    "draw_path",
    "draw_rivals",
]
