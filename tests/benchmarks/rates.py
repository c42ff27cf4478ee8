"""Judges a measured rate against its target, allowing for sampling error."""

from scipy.stats import binomtest


def against_target(count, studies, least):
    """Whether the rate misses its target, and that target in words. Without `least`, the target is at most 5%."""
    target, side = (least, "less") if least else (0.05, "greater")
    misses = bool(binomtest(count, studies, target, alternative=side).pvalue < 0.025)
    return misses, f"{'at least' if least else 'at most'} {target:.0%}{' (missed)' * misses}"
