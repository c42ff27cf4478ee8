"""The study's `decision` table."""

from pydantic import Field

from engine.core.fields import Settings


class DecisionSettings(Settings):
    threshold: float | None = Field(None, ge=0, le=1, title="Threshold")
    """A row is flagged above this probability of the class of interest. Left out, it follows from the costs."""
    miss_cost: float = Field(1, gt=0, le=1e12, title="A miss costs")
    false_alarm_cost: float = Field(1, gt=0, le=1e12, title="A false alarm costs")
    tune: bool = Field(False, title="Tune on other folds")
    """With no `threshold`: choose the one that cost least, instead of taking the probabilities at their word."""

    @property
    def break_even(self) -> float:
        """The probability at which flagging a row and passing it cost the same."""
        return self.false_alarm_cost / (self.false_alarm_cost + self.miss_cost)
