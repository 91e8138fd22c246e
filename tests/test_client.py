import pytest

import platewatch
from tests.support.server import running_service
from tests.support.waiting import free_port


def test_a_search_pages_and_takes_filters_in_either_number(tmp_path, monkeypatch):
    monkeypatch.setattr("platewatch.client.PAGE_SIZE", 2)
    with running_service(tmp_path, token="t" * 20) as server:
        for number in range(5):
            server.record(f"AB{number}", camera="gate" if number else "yard")
        with platewatch.Client(server.url, token="t" * 20) as client:
            assert [p.text for p in client.search("ab*", camera="gate", limit=3)] == [
                "AB4",
                "AB3",
                "AB2",
            ]
            passes = client.search(cameras=["gate", "yard"], limit=None)
            assert len(passes) == 5
            assert client.download(passes[0].plate_image).startswith(b"\xff\xd8")
            with pytest.raises(platewatch.PlatewatchError, match="unknown filter 'colour'"):
                client.search(colour="red")
        with pytest.raises(platewatch.PlatewatchError, match=r"401.*token"):
            platewatch.Client(server.url).events()


def test_events_go_on_after_a_restart_with_none_missed(tmp_path):
    port = free_port()
    with running_service(tmp_path, port=port) as server:
        server.record("EARLIER")
        events = platewatch.Client(server.url).events(type="seen")
        server.record("FIRST")
        assert next(events).plate.text == "FIRST"
    with running_service(tmp_path, port=port) as server:
        server.record("SECOND")
        event = next(events)
        assert (event.type, event.plate.text, event.replayed) == ("seen", "SECOND", True)
        events.close()


def test_a_service_that_is_not_there_is_an_error_and_no_silence():
    with pytest.raises(platewatch.PlatewatchError, match="can't reach"):
        platewatch.Client(f"http://127.0.0.1:{free_port()}").events()
