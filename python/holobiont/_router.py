"""The learning and nothing else."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _native
from ._json import encode
from ._learner import Learner, Standalone

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from .inputs import Arm, Routing


class Router(_native.Router, Learner, Standalone):
    """Learns which arm to choose for each kind of task: `choose`, make the call yourself, then `feedback`.

    With `cost_weight` it maximises quality - cost_weight * cost / cost_scale. Threads may share it.
    """

    def __new__(cls, arms: Iterable[str | Arm], *, seed: int = 0, **routing: Unpack[Routing]) -> Self:
        return super().__new__(cls, encode(arms, "invalid_config"), encode(routing, "invalid_config"), seed)

    @property
    def arms(self) -> list[str]:
        """The arms' names."""
        return [arm["name"] for arm in self._do("arms")]

    def add_arm(self, arm: str | Arm) -> None:
        """Adds an arm after the others."""
        self._do("add_arm", arm)

    def remove_arm(self, name: str) -> None:
        """Removes an arm, and forgets what was learned of it."""
        self._do("remove_arm", name)

    def set_arms(self, arms: Iterable[str | Arm]) -> None:
        """Makes these the arms. One that is left out keeps what was learned, in case it comes back."""
        self._do("set_arms", arms)

    def configure(self, **routing: Unpack[Routing]) -> None:
        """Changes these settings, and keeps the others and what was learned."""
        self._do("set_routing", self._do("routing") | routing)

    def agreement(self, id: str, agreement: float, cost: float | None = None) -> bool:
        """Scores a shadow run by how far its answer agrees with the one that was served, from 0 to 1."""
        return bool(self._do("agreement", {"id": id, "agreement": agreement, "cost": cost}))

    def unscored(self, id: str, cost: float, latency_ms: float | None = None) -> bool:
        """Reports what a choice cost when its quality will never be known."""
        return bool(self._do("unscored", {"id": id, "cost": cost, "latency_ms": latency_ms}))

    def __repr__(self) -> str:
        return f"Router({self.arms})"
