import pytest

from tests.support.soak import soak


@pytest.mark.services
def test_reconnects_and_churning_subscribers_leak_nothing(tmp_path):
    warm, *_, last = soak(tmp_path, reconnects=32, duration_s=0)
    # Between the two lie 24 reconnects and 39 subscriptions. Idle pool threads come and go.
    assert last.reconnects >= 32
    assert last.threads <= warm.threads + 8
    assert last.descriptors <= warm.descriptors + 8
    assert last.memory_mb <= warm.memory_mb + 50
