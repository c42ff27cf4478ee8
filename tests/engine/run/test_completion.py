from types import SimpleNamespace

import pytest

from engine.run.completion import Completion


def test_the_wait_for_cold_workers_is_no_progress():
    """Workers take three seconds to start, and then a second for each of ten fits."""
    job, now = SimpleNamespace(spec=SimpleNamespace(name="net", traits=None), seconds=1.0, fits=1), 0
    completion, shares = Completion([job] * 10, 0.0, lambda: now), []
    with completion.working(1, lambda: None):
        for now in range(1, 14):
            if now > 3:
                completion.add(job, 1.0)
            shares.append(completion.share_done)
    assert shares[:3] == [0, 0, 0] and shares == sorted(shares)
    assert shares[3:] == pytest.approx([second / 13 for second in range(4, 14)], abs=0.02)
