"""An ONVIF camera that others wrote, IPyCam, on loopback. Its streams are a real RTSP server's."""

from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

from tests.support.rtsp import PASSWORD, USER
from tests.support.tiers import need_module


def onvif_service(port, rtsp_port):
    config = need_module("ipycam.config").CameraConfig(
        name="Gate", local_ip="127.0.0.1", onvif_port=port, rtsp_port=rtsp_port
    )
    config.username, config.password = USER, PASSWORD
    config.main_stream_name, config.sub_stream_name = "main", "small"
    return need_module("ipycam.onvif").ONVIFService(config)


@contextmanager
def onvif_camera(rtsp_port):
    """Gives its HOST:PORT, and its count of wrong logins. It answers no discovery."""
    camera = SimpleNamespace(wrong_logins=0)
    handler = type("Handler", (need_module("ipycam.http").IPCameraHTTPHandler,), {"camera": camera})
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        camera.onvif = onvif_service(server.server_port, rtsp_port)
        camera.address, verify = (
            f"127.0.0.1:{server.server_port}",
            camera.onvif.verify_usernametoken,
        )

        def counted(body):
            camera.wrong_logins += "UsernameToken" in body and not verify(body)
            return verify(body)

        camera.onvif.verify_usernametoken = counted
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield camera
        finally:
            server.shutdown()
