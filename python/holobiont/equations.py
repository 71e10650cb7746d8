"""The paper's equations, computed by the same code that the colony runs."""

from __future__ import annotations

from collections.abc import Iterable

from . import _native
from ._json import command


def update(tau: float, rho: float, deposit: float = 0.0) -> float:
    """Equation 1: (1 - rho) * tau + deposit."""
    return float(command(_native.command, "update", (tau, rho, deposit)))


def probabilities(
    tau: Iterable[float], eta: Iterable[float], alpha: float = 1.0, beta: float = 2.0
) -> list[float]:
    """Equation 2: each candidate's share of the sum of tau**alpha * eta**beta."""
    return list(command(_native.command, "probabilities", (tau, eta, alpha, beta)))


def upward(deposits: Iterable[float]) -> float:
    """Equation 3: a parent receives the mean of its children's deposits."""
    return float(command(_native.command, "upward", deposits))


def downward(eta: float, parent: float, row_sum: float) -> float:
    """Equation 4: eta * (1 + parent / row_sum), of the parent's trail and the sum of the parent's row."""
    return float(command(_native.command, "downward", (eta, parent, row_sum)))


def activation(concentration: float, low: float, high: float) -> float:
    """How active a trait is: 0 up to `low`, 1 from `high`, and linear between."""
    return float(command(_native.command, "activation", (concentration, low, high)))
