from platewatch.app.service import health
from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.store import Store
from tests.support.clocks import HOUR_S, FakeTime
from tests.support.server import receive, running_service
from tests.support.waiting import wait_until


def test_a_wrong_clock_is_a_problem_and_an_event_for_those_who_ask(tmp_path, monkeypatch):
    now = FakeTime(monkeypatch)
    monkeypatch.setattr(health, "INTERVAL_S", 0.02)
    monkeypatch.setattr(health, "LASTING_S", 0.1)
    with (
        running_service(tmp_path) as server,
        server.subscribe("type=problem&type=recovered") as watchman,
        server.subscribe() as other,
    ):
        assert server.get("/healthz")["status"] == "ok"
        now.jump(-HOUR_S)
        assert "jumped back by 60 minutes" in server.get("/healthz")["problems"][0]
        problem = receive(watchman)
        now.jump(HOUR_S)
        assert [problem["type"], receive(watchman)["type"]] == ["problem", "recovered"]
        assert "clock" in problem["detail"] and "plate" not in problem
        server.record()
        assert receive(other)["type"] == "seen"


def test_retention_is_changed_unless_the_settings_fix_it(tmp_path):
    with running_service(tmp_path, keep_days=30) as server:

        def change(**limits):
            return server.http.patch("/v1/system/retention", json=limits).status_code

        assert [change(keep_pictures_days=7), change(max_pictures_gb=2)] == [200, 200]
        assert [change(keep_days=None), change(keep_pictures_days=0)] == [409, 422]
        system = server.get("/v1/system")
    assert list(system["retention"].values()) == [30, 7, 2, 10]
    assert system["fixed"] == ["keep_days"]


def test_a_backup_is_made_listed_and_deleted(tmp_path):
    with running_service(tmp_path) as server:
        server.record()
        assert server.http.post("/v1/system/backups").status_code == 202
        wait_until(lambda: server.get("/v1/system")["backup_progress"] is None)
        (backup,) = server.get("/v1/system")["backups"]
        with Store(StorageSettings(data_dir=backup["folder"])) as restored:
            assert restored.log.read(0)[0].pass_.plate.text == "AB12CDE"
        assert server.http.delete("/v1/system/backups/%2e%2e").status_code == 404
        assert server.http.delete(f"/v1/system/backups/{backup['name']}").status_code == 204
        assert server.get("/v1/system")["backups"] == []
