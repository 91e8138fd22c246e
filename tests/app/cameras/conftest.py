import pytest

from platewatch.app.cameras.fleet import LocalFleet
from platewatch.app.cameras.pool import RecognitionPool
from platewatch.app.settings.cameras import CameraConfig
from platewatch.app.settings.root import Settings
from platewatch.app.stills.recognition import build_recognizer
from platewatch.models.training.traffic import Scene, drive_by, parked, write_clip
from tests.support.rtsp import RtspServer, to_h264
from tests.support.waiting import wait_until

PLATE = "AB12CDE"


@pytest.fixture(scope="session")
def recognizer():
    return build_recognizer(Settings())


@pytest.fixture(scope="session")
def drive_by_clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "drive-by.avi"
    return write_clip(path, Scene([drive_by(PLATE)]), 4, fps=15)


@pytest.fixture(scope="session")
def parked_clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "parked.avi", Scene([parked(PLATE)]), 1)


@pytest.fixture(scope="session")
def parked_h264(parked_clip):
    return to_h264(parked_clip, parked_clip.with_suffix(".mp4"), "-g", 5)


@pytest.fixture
def server(tmp_path):
    with RtspServer(tmp_path) as running:
        yield running


class WatchedFleet(LocalFleet):
    def __init__(self, recognizer, pool):
        self.messages = []
        super().__init__(Settings(), recognizer, pool, self.messages.append)

    def add(self, source, name="gate", resumed=(), **config):
        self.start(name, CameraConfig(name=name, source=source, **config), resumed)

    def status(self, name="gate"):
        return self.statuses()[name]

    def await_state(self, state, name="gate", error=""):
        def reached():
            status = self.status(name)
            return status.state == state and error in (status.error or "") and status

        return wait_until(reached)

    def await_analysed(self, more_frames, name="gate"):
        wanted = self.status(name).frames_analysed + more_frames
        wait_until(lambda: self.status(name).frames_analysed >= wanted)

    def await_message(self, type_):
        return wait_until(
            lambda: next((m for m in self.messages if getattr(m, "type", None) == type_), None)
        )

    def events(self):
        return [(message.type, message.pass_.plate.text) for message in self.messages]


@pytest.fixture
def make_fleet(recognizer):
    pool, fleets = RecognitionPool(2), []

    def make(recognizer=recognizer):
        fleets.append(WatchedFleet(recognizer, pool))
        return fleets[-1]

    yield make
    for fleet in fleets:
        fleet.close()
    pool.close()


@pytest.fixture
def fleet(make_fleet):
    return make_fleet()
