"""The study's `trading` table."""

from typing import Literal

from pydantic import Field

from engine.core.fields import Settings

Fill = Literal["next_open", "next_bar", "same_bar"]


class TradingSettings(Settings):
    cost_bps: float = Field(
        5, ge=0, le=10_000, title="Cost (bps)", description="On each amount traded. 1 bps is 0.01%."
    )
    side: Literal["long_short", "long_only"] = Field("long_short", title="Side")
    fill: Fill | None = Field(
        None,
        title="Fill",
        description="When a signal is traded. By default at the next open, or a bar later if the data has no opens.",
    )
    threshold_bps: float = Field(
        0, ge=0, le=10_000, title="Threshold (bps)", description="Stay flat on a smaller predicted move."
    )
    threshold_probability: float = Field(
        50, ge=50, le=100, title="Threshold (%)", description="Stay flat on a lower probability."
    )
    portfolio: Literal["equal_weight", "top_bottom"] = Field("equal_weight", title="Portfolio")
    top_percent: float = Field(
        20, ge=0.01, le=50, title="Share (%)", description="Of the symbols, at each end of the ranking."
    )
