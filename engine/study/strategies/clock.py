from engine.study.strategies.axis import Layout, Ranges
from engine.study.strategies.axis import SplitAxis as Clock

__all__ = ["Clock", "Layout", "Ranges"]
