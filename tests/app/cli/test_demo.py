import cv2
import psutil

from platewatch.models.training.traffic import still
from tests.support.server import receive, serve_process

# Python imports this at start-up. It reports each look-up and connection that the service makes.
WATCH = """
import sys
OUTWARD = {"socket.connect", "socket.sendto", "socket.gethostbyname", "socket.getaddrinfo"}
sys.addaudithook(lambda event, args: event in OUTWARD and print("OUTWARD", event, args, flush=True))
"""


def test_the_demo_reads_plates_and_connects_to_nothing(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    with serve_process(tmp_path, command="demo", env={"PYTHONPATH": str(tmp_path)}) as server:
        with server.subscribe("after=0") as live:
            assert receive(live)["plate"]["text"] == "AB12CDE"
        picture = {"image": cv2.imencode(".jpg", still("LK70XPT"))[1].tobytes()}
        assert server.http.post("/v1/recognize", files=picture).json()["plates"]
        for path in ("/", "/docs", "/openapi.json", "/metrics", "/healthz", "/v1/plates.csv"):
            assert server.http.get(path).status_code == 200
        native = psutil.Process(server.process.pid).net_connections()
    assert {f"http://127.0.0.1:{connection.laddr.port}" for connection in native} == {server.url}
    [own_address] = [line for line in server.output().splitlines() if "OUTWARD" in line]
    assert own_address.startswith("OUTWARD socket.getaddrinfo ('127.0.0.1', 0,")
