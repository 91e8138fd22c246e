import pytest

from platewatch.app.passes.filter import PassFilter
from platewatch.app.passes.records import Facet
from platewatch.app.storage.errors import NoSuchNameError
from platewatch.app.storage.names import Named
from tests.support.passes import record, seen


def name_cameras(store, **names):
    store.names.note(Facet.CAMERA, [Named(id, name) for id, name in names.items()])
    return store.names.directory()


def test_a_name_means_its_holder_or_else_its_last_one(store):
    name_cameras(store, a="Gate", b="Yard")
    renamed = name_cameras(store, a="Front", b="Yard")
    assert renamed.ids(Facet.CAMERA, "GATE") == renamed.ids(Facet.CAMERA, "a") == ["a"]
    assert name_cameras(store, a="Front", b="gate").ids(Facet.CAMERA, "Gate") == ["b"]


def test_a_pinned_filter_outlasts_a_rename_and_names_what_was_removed(store):
    pinned = name_cameras(store, a="Gate").pinned(PassFilter(cameras="gate"))
    assert name_cameras(store, a="Front").spelled(pinned).cameras == ("Front",)
    assert name_cameras(store, b="Front").unmatched(pinned) == ["there is no camera named 'Front'"]
    with pytest.raises(NoSuchNameError, match="no list named 'residnets'"):
        store.names.directory().pinned(PassFilter(lists="residnets"))


def test_passes_are_found_by_the_old_and_the_new_name_of_their_camera_and_zone(store):
    name_cameras(store, gate="gate")
    store.names.note(Facet.ZONE, [Named("z", "lane", "gate")])
    record(store, seen(zones=("lane",)), seen(camera="yard", zones=("lane",)))
    name_cameras(store, gate="Front")
    store.names.note(Facet.ZONE, [Named("z", "Entry", "gate")])
    filters = [{"cameras": "front"}, {"cameras": "gate"}, {"zones": "entry"}, {"zones": "lane"}]
    counts = [len(store.passes.search(PassFilter(**fields), 9).items) for fields in filters]
    assert counts == [1, 1, 1, 2]
