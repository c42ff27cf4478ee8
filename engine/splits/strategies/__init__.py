"""The ways of splitting. A new one is a `Strategy` subclass added to `Split`."""

from typing import get_args

from engine.splits.strategies.base import Strategy
from engine.splits.strategies.blocks import Blocks
from engine.splits.strategies.combinatorial import Combinatorial
from engine.splits.strategies.kfold import KFold
from engine.splits.strategies.periods import Periods
from engine.splits.strategies.repeated_random import RepeatedRandom
from engine.splits.strategies.single import Single
from engine.splits.strategies.walk_forward import WalkForward

Split = WalkForward | Blocks | Single | KFold | RepeatedRandom | Combinatorial | Periods
STRATEGIES: dict[str, type[Strategy]] = {kind.model_fields["strategy"].default: kind for kind in get_args(Split)}
