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
            "rtsp://relay:8554/a?src=rtsp://admin:{}@10.0.0.7/live",
            "rtsp://relay/rtsp://admin:{}@10.0.0.7/live",
            "rtsp://a:b@cam.lan/live?unicast=true&password={}",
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
        ("rtsp://relay:8554/a?src=rtsp://u:p@10.0.0.7/x", "relay", "/a?src=rtsp://u:p@10.0.0.7/x"),
        ("rtsp://a:b@relay/rtsp://u:p@10.0.0.7/x", "relay", "/rtsp://u:p@10.0.0.7/x"),
        ("rtsp://cam.lan:554/user=a&password=S3c@ret", "cam.lan", "/user=a&password=S3c@ret"),
        ("rtsp://a:b@cam.lan/live?pwd=S3c@ret", "cam.lan", "/live?pwd=S3c@ret"),
        ("rtsp://a:b#c@10.0.0.7/live#backchannel=0#media=video", "10.0.0.7", "/live"),
        ("rtsp://10.0.0.7#backchannel=0", "10.0.0.7", ""),
        ("cam.lan:8554/live", "cam.lan", "/live"),
        ("10.0.0.7:554", "10.0.0.7", ""),
        ("[fd00::7]:554", "[fd00::7]", ""),
        ("10.0.0.7", "10.0.0.7", ""),
    ],
)
def test_a_url_as_people_paste_it_reaches_its_host_and_path(text, host, path):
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


@pytest.mark.parametrize(
    ("typed", "login"),
    [("new", "admin:new"), ("***:new", "admin:new"), ("root:***", "root:old"), ("a:b", "a:b")],
)
def test_what_is_typed_in_place_of_the_stars_loses_no_user_and_stores_no_stars(typed, login):
    stored = CameraUrl.parse("rtsp://admin:old@10.0.0.7/1")
    edited = CameraUrl.parse(f"rtsp://{typed}@10.0.0.7/1").with_secrets_of(stored)
    assert edited.typed_login == login


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("channel=1&subtype=0&unicast=true&proto=Onvif", None),
        ("transportmode=unicast&profile=Profile_1", None),
        ("channel=1&pwd=7&unicast=true", "channel=1&pwd=***"),
        ("channel=1&session=a9f3c2", "channel=1&session=***"),
    ],
)
def test_only_secrets_are_hidden_and_the_rest_of_a_path_can_be_mended(query, shown):
    stored = CameraUrl.parse(f"rtsp://admin:old@10.0.0.7/wrong?{query}")
    assert str(stored).partition("?")[2] == (shown or query)
    mended = CameraUrl.parse(str(stored).replace("wrong", "right")).with_secrets_of(stored)
    assert mended.reveal() == stored.reveal().replace("wrong", "right")
