"""How often the real defaults award a win or find a signal, from a file to the verdict, audit included.

Run with `python -m tests.benchmarks.defaults [--seeds N] [WORD ...]`; words choose scenarios by name.
It exits with 1 if a rate misses its target.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from engine.run import pool
from engine.run.runner import RunOptions
from engine.study.toml import load_study
from engine.workflow.pipeline import evaluate, prepare
from tests.benchmarks import scenarios
from tests.benchmarks.rates import against_target

NOTHING_TO_FIND = [
    "white_noise", "white_noise_direction", "wandering_level", "weekly_pattern", "season_and_trend", "moving_average",
    "mixed_panel", "one_stablecoin", "persistent_classes", "repeated_patients", "rows_in_time_order", "near_duplicates",
    "label_looks_further", "month_average", "leak_in_two_features", "copy_of_the_label", "known_only_afterwards",
    "temperature_forecast",
]  # fmt: skip
NO_STRUCTURE = [
    "white_noise", "random_walk", "random_market", "random_direction", "plain_noise", "wide_noise", "numbered_accounts",
    "near_duplicates",
]  # fmt: skip
"""Here a signal is false too. Elsewhere a model may know a little that no one baseline does, and still not win."""
TO_FIND = {
    "faint_edge": ("signal", 0.85),
    "edge_in_one_series": ("signal", 0.7),
    "good_edge": ("beats_baseline", 0.5),
    "small_table": ("beats_baseline", 0.9),
    "rare_class": ("signal", 0.9),
}


def writers():
    """By name, a function that writes the scenario's files for a seed."""
    outside = scenarios.outside()
    wanted = {name: outside[name] for name in (*NOTHING_TO_FIND, *TO_FIND) if name in outside}
    return wanted | {name: source.write for name, source in scenarios.OWN.items()}


def count_verdicts(write, seeds, jobs=1):
    """How many studies got each verdict, and how many showed a `signal`."""
    counts = Counter()
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, FOLDWISE_HOME=folder):
            write(seed, Path(folder))
            verdict = evaluate(prepare(load_study(Path(folder, "study.toml"))), RunOptions(jobs=jobs)).verdict
        counts[verdict.verdict] += 1
        counts["signal"] += any(model.has_signal for model in verdict.models.values())
    return counts


def judged(name, counts, studies):
    """Whether a scenario misses its target, and that target in words.

    A test at the 5% level gives about 5% false signals, so only their rate is allowed its sampling error.
    """
    if name in TO_FIND:
        key, least = TO_FIND[name]
        misses = counts[key] < least * studies
        return misses, f"{'signals' if key == 'signal' else 'wins'} at least {least:.0%}{' (missed)' * misses}"
    wins = counts["beats_baseline"] > 0.05 * studies
    aim = f"wins at most 5%{' (missed)' * wins}"
    if name not in NO_STRUCTURE:
        return wins, aim
    signals, words = against_target(counts["signal"], studies, None)
    return wins or signals, f"{aim}, signals {words}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seeds", type=int, default=100)
    arguments = parser.parse_args()
    shown, missed = ("beats_baseline", "unconfirmed", "leaky", "signal"), False
    print("| Scenario | Wins | Unconfirmed | Leaky | Signal | Target |\n|---|---|---|---|---|---|")
    for name, write in writers().items():
        if not arguments.words or any(word in name for word in arguments.words):
            counts = count_verdicts(write, range(arguments.seeds))
            misses, aim = judged(name, counts, arguments.seeds)
            missed |= misses
            rates = " | ".join(f"{counts[each] / arguments.seeds:.0%}" for each in shown)
            print(f"| `{name}` | {rates} | {aim} |", flush=True)
    pool.shut_down()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
