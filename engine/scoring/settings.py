"""The study's `trading` table."""

from typing import Literal

from pydantic import Field

from engine.settings import Settings


class TradingSettings(Settings):
    cost_bps: float = Field(5, ge=0, le=10_000, title="Cost")
    side: Literal["long_short", "long_only"] = Field("long_short", title="Side")
