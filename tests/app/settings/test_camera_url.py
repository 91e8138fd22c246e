import pickle
from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewatch.app.settings.camera_source import VideoFile, Webcam, default_name, parse_source
from platewatch.app.settings.camera_url import CameraUrl, Login

MARK = "Zq7"
AWKWARD = st.text("@#/?%!+:&= 4aé", max_size=6)
PASSWORDS = st.builds(lambda *parts: MARK.join(parts), AWKWARD, AWKWARD, AWKWARD)
ADDRESSES = st.sampled_from(["10.0.0.7", "10.0.0.7:8554", "nvr", "cam.lan:554", "[fd00::7]:554"])
PATHS = st.sampled_from(
    ["", "/", "/Streaming/Channels/101", "/cam/realmonitor?channel=1&subtype=0"]
)


@given(PASSWORDS, ADDRESSES, PATHS, st.booleans())
def test_any_password_reaches_its_camera_raw_or_encoded(password, address, path, is_encoded):
    typed = quote(password, safe="") if is_encoded else password
    url = CameraUrl.parse(f"rtsp://admin:{typed}@{address}{path}")

    assert Login("admin", password) in url.logins
    strict = urlsplit(url.encode(Login("admin", password)))
    assert (unquote(strict.password), strict.netloc.rpartition("@")[2]) == (password, address)
    assert str(url) == f"rtsp://***@{address}{path}"
    assert CameraUrl.parse(url.reveal()) == url == pickle.loads(pickle.dumps(url))


@given(
    PASSWORDS,
    st.sampled_from(
        [
            "rtsp://admin:{}@10.0.0.7/live",
            "rtsp://me@example.org:{}@nvr/live",
            "http://10.0.0.7/videostream.cgi?user=admin&pwd={}",
            "http://cam.lan/videostream.cgi?pwd={}&user=admin",
            "http://cam.lan:81/video?channel=1&p={}",
            "rtsp://cam.lan/user=admin_password={}_channel=1.sdp",
            "rtsp://cam.lan:554/user=admin&password={}&channel=1",
            "rtsp:/admin:{}@10.0.0.7/live",
            "rstp://admin:{}@10.0.0.7/live",
            "admin:{}@10.0.0.7/live",
            "rtsp://admin:{}@",
            "rtsp://admin:{}@10.0.0.7:99999/live",
            "10.0.0.7/video?pwd={}",
        ]
    ),
)
def test_a_password_never_prints_even_from_a_mistyped_url(password, template):
    try:
        source = parse_source(template.format(password))
        shown = f"{source} {source!r} {default_name(source)}"
    except ValueError as error:
        shown = str(error)
    assert MARK not in shown


@given(st.sampled_from(["", "rtsp://", "http://a:b@"]), st.text(max_size=30))
def test_any_text_is_a_source_or_a_plain_error(start, text):
    try:
        source = parse_source(start + text)
    except ValueError as error:
        assert type(error) is ValueError
    else:
        assert str(source)


@pytest.mark.parametrize(
    ("text", "host", "path"),
    [
        ("rtsp://a:b@10.0.0.7/live?mail=me@example.org", "10.0.0.7", "/live?mail=me@example.org"),
        ("rtsp://10.0.0.7:554/live@main", "10.0.0.7", "/live@main"),
        ("rtsp://nvr/live@main", "nvr", "/live@main"),
        (" RTSP://nvr/live\n", "nvr", "/live"),
    ],
)
def test_an_at_sign_in_the_path_does_not_move_the_host(text, host, path):
    url = parse_source(text)
    assert (url.scheme, url.host, url.path) == ("rtsp", host, path)


def test_numbers_are_webcams_and_the_rest_are_files(tmp_path):
    odd = tmp_path / "12:30@gate.mp4"
    odd.touch()
    assert parse_source("0") == Webcam(0)
    assert parse_source("/dev/video2") == Webcam(2)
    assert parse_source(str(odd)) == VideoFile(odd)


def test_an_edited_url_keeps_its_password_only_for_the_same_server():
    stored = CameraUrl.parse("rtsp://admin:secret@10.0.0.7/main?pwd=other")

    def edited(old, new):
        return CameraUrl.parse(str(stored).replace(old, new)).with_secrets_of(stored)

    assert edited("", "") == stored
    assert edited("main?pwd=***", "sub").reveal() == "rtsp://admin:secret@10.0.0.7/sub"
    for change in [("10.0.0.7", "10.0.0.8"), ("rtsp", "http"), ("pwd", "channel")]:
        with pytest.raises(ValueError, match="type the password"):
            edited(*change)
