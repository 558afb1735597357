"""Short runs against real processes. tests/benchmarks/{kills,races}.py are the long ones."""

import pytest

from tests.engine.proofs.kills import kill_round
from tests.engine.proofs.races import STYLES, race


def test_a_killed_daemon_loses_and_doubles_nothing(tmp_path):
    counts = kill_round(tmp_path, kills=2, seed=1)
    assert counts["retried"] and counts["writes"]
    assert (counts["lost"], counts["doubled"], counts["torn"]) == (0, 0, 0)


@pytest.mark.parametrize("style", STYLES)
def test_no_save_of_a_racing_editor_is_lost(tmp_path, style):
    counts = race(tmp_path, style, saves=40, seed=1, grace_seconds=0.5)
    assert counts["append"] + counts["prepend"]
    assert (counts["unrecoverable"], counts["dropped"], counts["doubled"]) == (0, 0, 0)
