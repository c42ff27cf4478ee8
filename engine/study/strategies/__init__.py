"""The ways of splitting. A new one is a `Strategy` subclass added to `Split`."""

from typing import get_args

from engine.study.strategies.base import Strategy
from engine.study.strategies.blocks import Blocks
from engine.study.strategies.combinatorial import Combinatorial
from engine.study.strategies.kfold import KFold
from engine.study.strategies.periods import Periods
from engine.study.strategies.repeated_random import RepeatedRandom
from engine.study.strategies.single import Single
from engine.study.strategies.walk_forward import WalkForward

Split = WalkForward | Blocks | Single | KFold | RepeatedRandom | Combinatorial | Periods
STRATEGIES: dict[str, type[Strategy]] = {kind.model_fields["strategy"].default: kind for kind in get_args(Split)}
