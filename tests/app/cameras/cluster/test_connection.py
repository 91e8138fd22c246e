import pytest

from platewatch.app.cameras.cluster.connection import open_ray_fleet
from platewatch.app.settings.root import Settings
from platewatch.pipeline.errors import PlatewatchError
from tests.support.tiers import need_module
from tests.support.waiting import free_port


@pytest.mark.services
@pytest.mark.parametrize(
    ("address", "cause"),
    [("auto", "HOST:PORT"), ("ray://127.0.0.1:1", "HOST:PORT"), ("127.0.0.1:{}", "no Ray head")],
)
def test_a_wrong_address_is_refused_at_once(address, cause):
    need_module("ray")
    with pytest.raises(PlatewatchError, match=cause):
        open_ray_fleet(Settings(ray=address.format(free_port())), print)
