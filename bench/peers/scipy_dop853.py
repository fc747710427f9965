"""The replicator flow of a two-player game, by SciPy's DOP853 on the scores."""

import numpy as np
from scipy.integrate import solve_ivp

from harness.workload import Floats

MIN_RELATIVE_TOLERANCE = 100 * np.finfo(float).eps


def integrate_flow(payoffs: Floats, start: Floats, duration: float, tolerance: float) -> Floats:
    """Return the final strategies, for an absolute `tolerance` on the scores."""
    row_payoffs, column_payoffs = payoffs
    row_count = len(row_payoffs)

    def compute_strategies(scores: Floats) -> list[Floats]:
        weights = [np.exp(y - y.max()) for y in (scores[:row_count], scores[row_count:])]
        return [weight / weight.sum() for weight in weights]

    def compute_payoffs(_: float, scores: Floats) -> Floats:
        row_strategy, column_strategy = compute_strategies(scores)
        return np.concatenate([row_payoffs @ column_strategy, row_strategy @ column_payoffs])

    solution = solve_ivp(
        compute_payoffs,
        (0, duration),
        np.log(start),
        method="DOP853",
        rtol=MIN_RELATIVE_TOLERANCE,
        atol=tolerance,
    )
    return np.concatenate(compute_strategies(solution.y[:, -1]))
