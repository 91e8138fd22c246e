import cv2
import numpy as np
import pytest

from platewatch.models.training.traffic import LEFT_LANE_M, Scene, Vehicle, drive_by, parked, still
from platewatch.pipeline.geometry import Box
from platewatch.pipeline.video.passes import EventType, Reason
from platewatch.pipeline.video.view import View
from tests.pipeline.video.camera import (
    EMPTY,
    PLATE,
    Camera,
    crossing,
    noisy,
    one_pass,
    shifted,
    shipped_recognizer,
)

PLATE_BOX = Box.around(Scene([parked(PLATE)]).plates(0)[0][1])


def test_near_reads_win_on_an_approach_from_20_to_150_px():
    photo = cv2.resize(still(PLATE, (1080, 864))[400:, 500:], None, fx=0.95, fy=0.95)

    def approaching(time_s):
        scale = 20 / 150 * 7.5 ** min(time_s / 4, 1)
        car = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        image = EMPTY(0)
        image[60 : 60 + car.shape[0], 80 : 80 + car.shape[1]] = car
        return cv2.GaussianBlur(image, (5, 5), 0.9)

    camera = Camera().play(noisy(approaching), 4.2).finish()
    assert camera.story == one_pass()
    assert camera.passes[0].plate.box.width > 95


@pytest.mark.parametrize("speed_px_s", [60, -60])
def test_plate_sliding_slowly_in_and_out_of_the_frame_is_never_a_fragment(speed_px_s):
    assert Camera().play(crossing(speed_px_s=speed_px_s), 16).finish().story == one_pass()


@pytest.mark.parametrize("hidden", [0.15, 0.3, 0.5])
def test_plate_that_stays_partly_out_of_the_frame_makes_no_pass(hidden):
    image = shifted(still(PLATE), 720 - PLATE_BOX.right + hidden * PLATE_BOX.width, -100)
    camera = Camera().play(noisy(lambda _: image), 6).finish()
    assert camera.story == []
    assert camera.reasons <= {Reason.CUT_OFF}


def test_plate_that_comes_so_close_that_it_outgrows_the_frame_is_never_a_fragment():
    scene = Scene([parked(PLATE)], (2160, 1728))
    photo, (x, y) = scene.frame(0), Box.around(scene.plates(0)[0][1]).centre

    def looming(time_s):
        scale = 0.3 * 12 ** (time_s / 4)
        matrix = np.array([[scale, 0, 360 - scale * x], [0, scale, 288 - scale * y]])
        return cv2.warpAffine(photo, matrix, (720, 576), borderMode=cv2.BORDER_REPLICATE)

    assert Camera().play(looming, 4).finish().story == one_pass()


@pytest.mark.parametrize("from_behind", [False, True])
@pytest.mark.parametrize("speed_px_s", [100, 200])
@pytest.mark.parametrize("text", [PLATE, "MT58HNW"])
def test_plate_going_behind_a_pillar_or_coming_from_it_is_never_a_fragment(
    text, speed_px_s, from_behind
):
    photo, duration_s = still(text), 250 / speed_px_s

    def passing(time_s):
        travel_px = speed_px_s * (duration_s - time_s if from_behind else time_s)
        image = shifted(photo, -100 - travel_px, -100)
        return cv2.rectangle(image, (200, 0), (360, 576), (90, 95, 100), -1)

    assert Camera().play(passing, duration_s).finish().story == one_pass(text)


@pytest.mark.parametrize("name", ["CAM 01", "GATE 2", "IPC4521", "AB12 CDE"])
@pytest.mark.parametrize(("paper", "ink"), [(None, 255), (0, 255), (255, 0)])
def test_ticking_clock_and_camera_name_make_no_pass(name, paper, ink):
    def captioned(time_s):
        image = EMPTY(0)
        for text, (x, y) in {
            f"2031-04-17 18:42:{int(time_s):02}": (20, 40),
            name: (540, 550),
        }.items():
            (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.8, 2)
            if paper is not None:
                cv2.rectangle(image, (x - 6, y - height), (x + width + 6, y + 6), (paper,) * 3, -1)
            cv2.putText(image, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (ink,) * 3, 2)
        return image

    assert Camera(fps=10).play(captioned, 8).finish().story == []


def test_car_that_drives_up_and_stops_where_captions_go_is_a_pass():
    scene = Scene([Vehicle(PLATE, ((0, 20), (2, 10.6), (9, 10.6)))])
    assert Camera().play(scene.frame, 5).story == [f"seen {PLATE}"]


@pytest.mark.parametrize("speed_px_s", [250, 700])
def test_combed_plate_of_an_interlaced_camera_is_read(speed_px_s):
    draw = crossing(speed_px_s=speed_px_s)

    def interlaced(time_s):
        image = draw(time_s)
        image[1::2] = draw(time_s + 1 / 50)[1::2]
        return image

    assert Camera().play(interlaced, 3).finish().story == one_pass()


@pytest.mark.parametrize("stated_aspect", [1024 / 720, 1])
def test_wide_picture_squeezed_into_720x576_is_read_whether_or_not_it_says_so(stated_aspect):
    scene = Scene([drive_by(PLATE)], (1024, 576))

    def squeezed(time_s):
        return cv2.resize(scene.frame(time_s), (720, 576), interpolation=cv2.INTER_AREA)

    camera = Camera(pixel_aspect=stated_aspect).play(squeezed, 4).finish()
    assert camera.story == one_pass()
    assert camera.events(EventType.SEEN)[0].pictures.frame.shape[1] == round(720 * stated_aspect)


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (200, 3), (31, 33)])
def test_tiny_frames_do_no_harm(size):
    rng = np.random.default_rng(0)
    camera = Camera().play(lambda _: rng.integers(0, 255, (*size, 3), np.uint8), 1).finish()
    assert camera.story == []


@pytest.mark.parametrize(
    ("x", "y"),
    [(0, 576 - 20 - PLATE_BOX.bottom), (720 - 5 - PLATE_BOX.right, -100), (5 - PLATE_BOX.x, -100)],
    ids=["where captions go", "by the right side", "by the left side"],
)
def test_car_that_stands_by_the_edge_from_the_start_is_a_pass(x, y):
    image = shifted(still(PLATE), x, y)
    assert Camera().play(noisy(lambda _: image), 1).story == [f"seen {PLATE}"]


@pytest.mark.parametrize("width_px", [300, 500, 600])
@pytest.mark.parametrize("empty_s", [0, 1])
def test_standing_plate_that_nearly_fills_the_frame_is_a_pass(width_px, empty_s):
    scene = Scene([parked(PLATE)], (2160, 1728))
    plate = Box.around(scene.plates(0)[0][1])
    scale, (x, y) = width_px / plate.width, plate.centre
    matrix = np.array([[scale, 0, 320 - scale * x], [0, scale, 240 - scale * y]])
    image = cv2.warpAffine(scene.frame(0), matrix, (640, 480))
    camera = Camera().play(Scene(size=(640, 480)).frame, empty_s).play(noisy(lambda _: image), 2)
    assert camera.finish().story == one_pass()


@pytest.mark.parametrize("text", ["PAY HERE", "BLDG 430", "UNIT 14B"])
def test_sign_makes_no_pass_though_a_car_drives_behind_it(text):
    scene = Scene([drive_by(PLATE, start_s=1, lane_m=LEFT_LANE_M)])

    def signed(time_s):
        image = cv2.rectangle(scene.frame(time_s), (20, 330), (150, 362), (245,) * 3, -1)
        return cv2.putText(image, text, (26, 355), cv2.FONT_HERSHEY_DUPLEX, 0.72, (20,) * 3, 2)

    assert Camera().play(signed, 5).finish().story == one_pass()


@pytest.mark.parametrize("text", [PLATE, "WP10DXH", "KT19WRX"])
@pytest.mark.parametrize("axis", [0, 1], ids=["wet ground", "glass wall"])
def test_reflection_makes_no_second_pass(text, axis):
    scene = Scene([drive_by(text, stop_s=1)])

    def reflected(time_s):
        image = scene.frame(time_s)
        return np.concatenate([image, cv2.convertScaleAbs(cv2.flip(image, axis), alpha=0.8)], axis)

    camera = Camera(fps=10).play(reflected, 4).finish()
    assert camera.story == one_pass(text)
    assert not camera.watcher.looks_mirrored


@pytest.mark.parametrize("text", [PLATE, "MA57TUG", "KT19WRX"])
def test_mirrored_stream_invents_no_pass_and_is_mended_by_flip(text):
    def mirrored(time_s):
        return cv2.flip(Scene([drive_by(text)]).frame(time_s), 1)

    camera = Camera(fps=10).play(mirrored, 8)
    assert (camera.story, camera.watcher.looks_mirrored) == ([], True)
    assert (Reason.MIRRORED, text) in [(r.reason, r.text) for r in camera.watcher.rejections]
    camera.watcher.reconfigure(camera.recognizer, View(flip=True))
    assert camera.play(mirrored, 4).finish().story == one_pass(text)
    assert not camera.watcher.looks_mirrored


@pytest.mark.parametrize("speed_px_s", [0, -30])
def test_poor_frames_together_read_what_none_does_alone(speed_px_s):
    dim = cv2.convertScaleAbs(still(PLATE), alpha=0.15, beta=70)
    rng, frames = np.random.default_rng(0), []

    def grainy(time_s):
        grain = rng.normal(0, 18, (*dim.shape[:2], 1))
        frames.append((shifted(dim, speed_px_s * time_s) + grain).clip(0, 255).astype(np.uint8))
        return frames[-1]

    assert Camera(fps=8).play(grainy, 3).finish().story == one_pass()
    stills = [plate for frame in frames for plate in shipped_recognizer().recognize(frame)]
    assert sum(plate.text == PLATE and plate.confidence > 0.9 for plate in stills) < len(frames) / 4
