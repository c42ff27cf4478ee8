"""One entry of the study's `models` list."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from engine.core.fields import ColumnName, Settings
from engine.study.catalogue import KINDS, RESERVED_NAMES, ModelKind


class ModelSettings(Settings):
    kind: str
    name: str = Field("", title="Name")
    """The kind, unless given."""
    scope: Literal["per_symbol", "pooled"] = Field(
        "per_symbol", title="Scope", description="One model for each series, or one for all of them."
    )
    scale: bool = Field(
        True, title="Standardise", description="Standardise features and a numeric target on the training rows."
    )
    balance: bool = Field(False, title="Balance classes", description="Give rare classes more weight in training.")
    params: dict[str, Any] = Field(default_factory=dict)
    tune: dict[str, list[Any]] = Field(default_factory=dict)
    tries: int | None = Field(
        None, ge=1, title="Random sample", description="Try only so many combinations, drawn with the study's seed."
    )
    estimator: str | None = Field(None, title="Class", description="Such as sklearn.svm.LinearSVR.")
    column: ColumnName | None = Field(None, title="Column", description="Where the predictions stand.")
    predicts: Literal["later_row", "own_row", "side"] | None = Field(
        None, title="Predicts", description="The date that a prediction is for or, for a rule, only up or down."
    )
    must_beat: bool = Field(
        False, title="Must be beaten", description="Makes it a baseline: another model wins only by beating it too."
    )

    @property
    def traits(self) -> ModelKind:
        """The catalogue's entry for its kind."""
        return KINDS[self.kind]

    @model_validator(mode="before")
    @classmethod
    def _named_after_its_kind(cls, values: Any) -> Any:
        if isinstance(values, dict) and not values.get("name"):
            return values | {"name": str(values.get("kind", ""))}
        return values

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        if kind not in KINDS:
            raise ValueError(f"{kind!r} is not one of {', '.join(KINDS)}")
        return kind

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.name in RESERVED_NAMES:
            raise ValueError(f"the name {self.name!r} belongs to a baseline")
        if empty := [name for name, values in self.tune.items() if not values]:
            raise ValueError(f"tune.{empty[0]} needs a list of at least one value")
        return self


def unpooled(models: tuple[ModelSettings, ...]) -> tuple[ModelSettings, ...]:
    """The same models with one fit for each symbol, as a split on each symbol's own rows needs."""
    return tuple(model.model_copy(update={"scope": "per_symbol"}) for model in models)
