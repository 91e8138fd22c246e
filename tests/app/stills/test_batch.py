import itertools
import threading

from platewatch.app.stills.batch import JOBS_AHEAD_PER_WORKER, images_under, map_in_order


def test_results_keep_their_order_when_a_later_job_finishes_first():
    second_done = threading.Event()

    def work(item):
        if item == 0:
            assert second_done.wait(30)
        second_done.set()
        return item

    assert list(map_in_order(work, range(50), workers=2)) == list(range(50))


def test_a_slow_consumer_does_not_pile_up_results():
    items = itertools.count()
    next(map_in_order(str, items, workers=2))
    assert next(items) == 2 * JOBS_AHEAD_PER_WORKER


def test_folders_yield_pictures_at_any_depth_and_in_any_case(tmp_path):
    for name in ["b.JPG", "a.png", "notes.txt", "._a.png", "day/c.webp", ".cache/d.jpg"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [path.name for path in images_under(tmp_path, print)] == ["a.png", "b.JPG", "c.webp"]
