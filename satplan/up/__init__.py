"""satplan as an engine of the unified-planning library."""

from satplan.api.extras import require

require("unified-planning")

from satplan.up.engines import OptimalEngine, SatplanEngine, register  # noqa: E402

__all__ = ["OptimalEngine", "SatplanEngine", "register"]
