"""Decision fusion: from a distance for each block to a score for each person (Koc 2021, §5)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from occluface import _core
from occluface.methods.parameters import as_mask, check_choice
from occluface.methods.selection import all_if_none

RULES = ("product", "sum", "vote", "borda", "min")

FLOOR = 0.05
"""Smaller distances are rounding error, and one zero would decide a whole product."""


def fuse(
    distances: ArrayLike,
    kept: ArrayLike | None = None,
    rule: str = "product",
    *,
    n_threads: int | None = None,
) -> NDArray[np.float64]:
    """Scores of shape (probes, people), the highest for the best match.

    `distances` has shape (probes, blocks, people), and `kept` is a boolean mask of shape (probes,
    blocks), or `None` for every block. A probe that keeps no block uses them all. Distances are
    raised to `FLOOR`, and a block at the floor for everyone abstains.

    | rule | score |
    | --- | --- |
    | `"product"` | minus the sum of the logarithms of the distances (eq. 26) |
    | `"sum"` | minus the sum of the distances (eq. 28) |
    | `"min"` | minus the least distance (eq. 21) |
    | `"vote"` | the number of blocks in which nobody is nearer (eq. 29) |
    | `"borda"` | the number of people who are farther, summed over the blocks |

    Ties in `"vote"` and `"borda"`, and at the floor in `"min"`, go to the lowest product, which
    adds less than one vote, point or floor to the score.
    """
    check_choice("rule", rule, RULES)
    table = np.require(distances, np.float64, ["C", "A"])
    if table.ndim != 3 or 0 in table.shape[1:]:
        raise ValueError(f"distances must have shape (probes, blocks, people); got {table.shape}.")
    shape = table.shape[:2]
    mask = np.ones(shape, bool) if kept is None else all_if_none(as_mask("kept", kept, shape))

    def total(name: str) -> NDArray[np.float64]:
        return _core.block_totals(name, table, mask, FLOOR, n_threads)

    def tie_break() -> NDArray[np.float64]:
        logs = total("log_sum")
        logs -= logs.min(axis=1, keepdims=True)
        return 0.5 / (1 + logs)

    match rule:
        case "product":
            return -total("log_sum")
        case "sum":
            return -total("sum")
        case "vote":
            return total("votes") + tie_break()
        case "borda":
            return total("points") + tie_break()
        case _:
            least = total("min")
            tied = least == FLOOR
            return tied * FLOOR * tie_break() - least if tied.any() else -least
