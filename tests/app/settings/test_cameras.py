from itertools import product

import numpy as np
import pytest

from platewatch.app.errors import UsageError
from platewatch.app.settings.cameras import CameraConfig, cameras_from_arguments
from platewatch.app.settings.load import load_settings

URL = "rtsp://admin:hun=ter2@10.0.0.7/live?pwd=hunter2"


def load(tmp_path, text):
    path = tmp_path / "platewatch.toml"
    path.write_text(text)
    return load_settings(path)


def test_a_camera_table_becomes_a_view(tmp_path):
    text = f"""
        [[cameras]]
        name = "gate"
        source = "{URL}"
        region = "gb"
        rotation = 90
        direction = "approaching"
        masks = [[[0, 0], [1, 0], [1, 0.1]]]
        zones = [{{ name = "in", polygon = [[0, 0.5], [1, 0.5], [1, 1], [0, 1]] }}]
    """
    (camera,) = load(tmp_path, text).cameras

    assert (camera.regions, camera.view.rotation) == (("gb",), 90)
    assert camera.view.zones_at((0.5, 0.9)) == ["in"]
    assert camera.view.is_masked((0.9, 0.01))
    assert "ter2" not in repr(camera) + camera.model_dump_json()
    assert CameraConfig.model_validate(camera.reveal()) == camera


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ("rotation = 45", "rotation"),
        ("masks = [[[0, 0], [720, 0], [720, 576]]]", "masks"),
        ('zones = [{ name = "in", polygon = [[0, 0], [1, 1]] }]', "polygon"),
        ('[[cameras]]\nname = "gate"\nsource = 0', "two cameras are named 'gate'"),
        (f'[[cameras]]\nname = "{URL}"\nsource = 0', "not a URL"),
        (f'[[cameras]]\nname = "b"\nsource = "{URL.replace("rtsp", "rstp")}"', "starts with"),
    ],
)
def test_a_wrong_camera_is_refused_without_showing_its_password(tmp_path, extra, cause):
    with pytest.raises(UsageError, match=cause) as refusal:
        load(tmp_path, f'[[cameras]]\nname = "gate"\nsource = "{URL}"\n{extra}')
    assert "ter2" not in str(refusal.value)


def test_arguments_get_names_that_differ_and_hold_no_password():
    cameras = cameras_from_arguments([URL, URL, f"front gate={URL}", "clips/a.mp4", "1"], ["a"])

    assert [c.name for c in cameras] == ["10.0.0.7", "10.0.0.7-2", "front gate", "a-2", "webcam1"]
    assert {camera.source.reveal() for camera in cameras[:3]} == {URL}


def test_a_file_whose_name_has_an_equals_sign_is_still_that_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "day=1.mp4").touch()
    assert str(cameras_from_arguments(["day=1.mp4"])[0].source) == "day=1.mp4"


def test_zones_masks_and_direction_stay_on_their_ground_however_the_picture_is_turned():
    def spot(view):
        """Where one lit pixel of the camera's own picture shows."""
        shown = view.display(np.pad(np.ones((1, 1), np.uint8), ((10, 89), (30, 69))))
        return (np.argwhere(shown)[0][::-1] + 0.5) / 100

    ways = list(product([0, 90, 180, 270], [False, True]))
    for (rotation, flip), new in product(ways, ways):
        camera = CameraConfig(name="gate", source=URL, rotation=rotation, flip=flip)
        around = (spot(camera.view) + np.array([[-1, -1], [1, -1], [0, 1]]) / 50).tolist()
        areas = {"masks": [around], "zones": [{"name": "in", "polygon": around}]}
        view = CameraConfig(**dict(camera) | areas).turned(*new).view
        assert view.is_masked(tuple(spot(view)))
        assert view.zones_at(tuple(spot(view))) == ["in"]
    leftward = CameraConfig(name="gate", source=URL, direction="left")
    assert [leftward.turned(*way).direction for way in ways[1:4]] == ["right", "up", "up"]


def test_a_small_stream_borrows_the_login_only_on_the_same_server():
    def login(small):
        return CameraConfig(name="gate", source=URL, motion_source=small).small_stream.typed_login

    assert login("rtsp://10.0.0.7:554/small") == "admin:hun=ter2"
    assert login("rtsp://10.0.0.8/small") == login("http://10.0.0.7/small") == ""
