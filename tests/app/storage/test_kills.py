from tests.support import kills


def test_kills_under_load_lose_nothing_that_was_announced(tmp_path):
    outcome = kills.run(tmp_path, kills=2, cameras=1)
    assert outcome.faults == []
    assert len(outcome.announced) >= 2
