"""The verdict on one model."""

from dataclasses import dataclass
from math import nan
from typing import Literal

from engine.core.findings import Finding
from engine.scoring.significance import LEVEL

VerdictCode = Literal["beats_baseline", "unconfirmed", "no_evidence", "worse_than_baseline", "too_little_data", "leaky"]


@dataclass(frozen=True)
class ModelVerdict:
    name: str
    verdict: VerdictCode
    skill: float
    low: float = nan
    high: float = nan
    """The 90% interval of the skill."""
    p_value: float = nan
    """Against the rival that is hardest to beat, corrected for the number of models."""
    p_alone: float = nan
    """The same before correction."""
    p_worse: float = nan
    """Of losing to the best baseline by luck alone, corrected in the same way."""
    signal_p: float = nan
    """Of holding no information that the baselines lack, corrected in the same way."""
    hardest: str = ""
    """The baseline, or further hurdle, that was hardest to beat."""
    decided_by: Finding | None = None
    """Names the few rows, or the one symbol, without which the test would come out the other way."""

    @property
    def wins(self) -> bool:
        """Whether it passes the test, even if an input has yet to be confirmed."""
        return self.verdict in ("beats_baseline", "unconfirmed")

    @property
    def deciding_p(self) -> float:
        """The p-value behind the verdict: of the loss for a model that is worse, and else of the gain."""
        return self.p_worse if self.verdict == "worse_than_baseline" else self.p_value

    @property
    def has_signal(self) -> bool:
        return self.signal_p <= LEVEL and self.verdict != "leaky"
