"""The study's `target` and `preparation` tables."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, SerializationInfo, SerializerFunctionWrapHandler, model_serializer

from engine.core.fields import ColumnName, LengthText, Settings
from engine.core.lengths import Length
from engine.study.horizons import HorizonText, horizons_in


def _class_name(value: object) -> object:
    return str(value) if isinstance(value, int | float) else value


class TargetSettings(Settings):
    column: ColumnName = Field(title="Column")
    kind: Literal["future_value", "future_return", "relative_return", "direction", "volatility", "barrier", "as_is"] = (
        Field("future_value", title="Predict")
    )
    horizon: HorizonText | None = Field(
        None, title="Horizon", description="How long after a row's time its outcome becomes known."
    )
    known_at: ColumnName | None = Field(
        None, title="Known on", description="For dated cases: the column that says when each outcome became known."
    )
    take_profit: float | None = Field(None, gt=0, title="Take profit", description="A barrier: 0.05 is a rise of 5%.")
    stop_loss: float | None = Field(None, gt=0, lt=1, title="Stop loss", description="A barrier: 0.05 is a fall of 5%.")
    task: Literal["regression", "classification"] | None = Field(None, title="Treat as")
    positive: Annotated[str | None, BeforeValidator(_class_name)] = Field(None, title="Class of interest")

    @property
    def horizons(self) -> tuple[str, ...]:
        """Each horizon as a length, shortest first."""
        return horizons_in(self.horizon) if self.horizon else ()

    @property
    def horizon_text(self) -> str:
        """The horizons as they were written, on one line."""
        return ", ".join(self.horizon) if isinstance(self.horizon, tuple) else self.horizon or ""

    @property
    def wait(self) -> Length:
        """The longest horizon, which is zero where none is given."""
        return Length.parse(self.horizons[-1] if self.horizon else "0 bars")


class PreparationSettings(Settings):
    impute: bool | None = Field(
        None,
        title="Fill missing features",
        description="Keep rows with missing features, filling them from each fold's training rows.",
    )
    drop_repeats: bool = Field(
        False,
        title="Use repeated rows once",
        description="Of rows with the same features and outcome, keep only the first.",
    )
    delays: dict[str, LengthText] = Field(default_factory=dict)
    """By column: how long after its row's time a value is published."""
    known_ahead: tuple[str, ...] = ()
    """Columns whose later values are known, such as holidays. `at_target` reads them."""
    on_smoothing: bool = Field(
        False,
        title="Learn on top of smoothing",
        description="Models learn what the smoothing forecast misses, in units of each series' typical error.",
    )

    @model_serializer(mode="wrap")
    def _dump(self, dump: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
        """The ledger's digests leave out defaults, and stored ones count `impute = false` as the default."""
        values = dump(self)
        if info.exclude_defaults and not self.impute:
            values.pop("impute", None)
        return values
