"""The study: the one value that the window edits and the commands run."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, field_validator, model_validator

from engine.core.fields import LengthText, Settings
from engine.study.audit import AuditSettings
from engine.study.data import DataSettings
from engine.study.decision import DecisionSettings
from engine.study.errors import explain
from engine.study.holdout import HoldoutSettings
from engine.study.models import ModelSettings
from engine.study.report import ReportSettings
from engine.study.strategies import Split
from engine.study.target import PreparationSettings, TargetSettings
from engine.study.trading import TradingSettings

FORMAT = 1
Question = Literal["price", "forecast", "cases"]
PRESENTATION = {"metric", "decision", "trading", "report"}
"""The study's keys that change how results are shown, and no fit."""
USUAL_KINDS = {"price": "future_return", "forecast": "future_value", "cases": "as_is"}
"""The kind of target that each question starts with."""


class Study(Settings):
    format: Literal[1] = 1
    question: Question | None = Field(None, title="Question")
    seed: int = Field(0, ge=0, lt=2**32, title="Seed", description="Fixes every random choice.")
    metric: str = "skill"
    season: LengthText | None = Field(
        None, title="Season", description="For the seasonal baseline. By default a day, a week or a year."
    )
    data: DataSettings
    columns: dict[str, str] = Field(default_factory=dict)
    """The formula of each calculated column."""
    target: TargetSettings
    features: dict[str, str] = Field(default_factory=dict)
    preparation: PreparationSettings = Field(default_factory=PreparationSettings)
    split: Annotated[Split, Field(discriminator="strategy")]
    holdout: HoldoutSettings = Field(default_factory=HoldoutSettings)
    models: tuple[ModelSettings, ...] = Field((), max_length=200)
    audit: AuditSettings = Field(default_factory=AuditSettings)
    decision: DecisionSettings = Field(default_factory=DecisionSettings)
    trading: TradingSettings | None = None
    report: ReportSettings = Field(default_factory=ReportSettings)

    @model_validator(mode="before")
    @classmethod
    def _default_strategy(cls, values: Any) -> Any:
        if isinstance(values, dict) and isinstance(split := values.get("split", {}), dict):
            data = values.get("data")
            timed = data.get("time") if isinstance(data, dict) else getattr(data, "time", None)
            default: dict[str, object] = {"strategy": "kfold" if timed is None else "walk_forward"}
            return values | {"split": default | (split or ({} if timed is None else {"folds": 5}))}
        return values

    @model_validator(mode="before")
    @classmethod
    def _default_kind(cls, values: Any) -> Any:
        if isinstance(values, dict) and isinstance(target := values.get("target"), dict):
            question = "cases" if target.get("known_at") else str(values.get("question"))
            if question in ("price", "cases"):
                return values | {"target": {"kind": USUAL_KINDS[question]} | target}
        return values

    @field_validator("models")
    @classmethod
    def _distinct_names(cls, models: tuple[ModelSettings, ...]) -> tuple[ModelSettings, ...]:
        for name, count in Counter(model.name for model in models).items():
            if count > 1:
                raise ValueError(f"{count} models are called {name!r}; give each its own `name`")
        return models

    @property
    def imputes(self) -> bool:
        """Whether rows with a missing feature are kept. Unless the study says, they are in a table of cases."""
        are_cases = self.data.time is None or self.question == "cases" or bool(self.target.known_at)
        return are_cases if self.preparation.impute is None else self.preparation.impute

    @staticmethod
    def of(values: Mapping[str, object]) -> "Study":
        """Raises UserError, naming the key at fault and what it accepts."""
        try:
            return Study.model_validate(dict(values))
        except ValidationError as error:
            raise explain(error, Study) from error

    def at_horizon(self, horizon: str) -> "Study":
        """A copy with this one horizon."""
        return self.model_copy(update={"target": self.target.model_copy(update={"horizon": horizon})})

    def with_paths(self, convert: Callable[[str], str]) -> "Study":
        """A copy with each of the data's paths converted."""
        return self.model_copy(update={"data": self.data.with_paths(convert)})

    def changed(self, changes: Mapping[str, object]) -> "Study":
        """A copy with new values at dotted keys, such as `split.folds` or `models.0.params`. None removes a key."""
        values = self.model_dump()
        values["models"] = list(values["models"])
        for key, value in changes.items():
            *path, last = key.split(".", 1) if key.startswith(("features.", "columns.")) else key.split(".")
            table: Any = values
            for part in path:
                if isinstance(table, dict) and table.get(part) is None:
                    table[part] = {}
                table = table[int(part) if isinstance(table, list) else part]
            if isinstance(table, list):
                table[int(last) : int(last) + 1] = [] if value is None else [_plain(value)]
            elif value is None:
                table.pop(last, None)
            else:
                table[last] = _plain(value)
        return Study.of(values)


def _plain(value: object) -> object:
    if isinstance(value, Settings):
        return value.model_dump()
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
