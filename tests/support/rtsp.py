"""Real RTSP cameras on loopback: MediaMTX, fed by ffmpeg."""

import json
import signal
import socket
import subprocess
from base64 import b64encode
from hashlib import sha256
from urllib.parse import quote

from tests.support.tiers import need_program
from tests.support.waiting import free_port, wait_until

USER = "cam"
PASSWORD = "s3cret-marker"
H264 = ("-c:v", "libx264", "-preset", "ultrafast", "-pix_fmt", "yuv420p", "-g", "10", "-bf", "0")
H265 = ("-c:v", "libx265", "-preset", "ultrafast", "-pix_fmt", "yuv420p")
H265 += ("-x265-params", "log-level=none")


def ffmpeg(*arguments):
    command = [need_program("ffmpeg"), "-nostdin", "-v", "error", "-y", *map(str, arguments)]
    subprocess.run(command, check=True)


def hashed(password):
    """For a password that MediaMTX refuses in its settings. It then takes only basic logins."""
    return "sha256:" + b64encode(sha256(password.encode()).digest()).decode()


def to_h264(clip, output, *options):
    """As cameras send it: frequent key frames and no B-frames."""
    ffmpeg("-i", clip, "-an", *H264, *options, output)
    return output


class RtspServer:
    """A context manager. `passwords` are by user; `options` go into MediaMTX's settings."""

    def __init__(self, folder, passwords=None, **options):
        self.port = free_port()
        self.log = folder / f"mediamtx-{self.port}.log"
        self.process = None
        self._passwords = passwords or {USER: PASSWORD}
        self._publishers = {}
        self._config = folder / f"mediamtx-{self.port}.yml"
        self._config.write_text(json.dumps(self._settings() | options))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def url(self, path="gate", user=USER, password=None):
        password = self._passwords[user] if password is None else password
        return f"rtsp://{user}:{quote(password, safe='')}@127.0.0.1:{self.port}/{path}"

    def start(self):
        """Also after `kill`, on the same port. Streams must then be published again."""
        with self.log.open("w") as log:
            command = [need_program("mediamtx"), self._config]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.log.parent)
        wait_until(self._is_listening)

    def kill(self):
        for path in list(self._publishers):
            self.unpublish(path)
        if self.process:
            self.process.kill()
            self.process.wait()

    def freeze(self):
        """Its sockets stay open, and nothing more comes from them."""
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def publish(self, clip, path="gate", *, loop=True, options=("-c", "copy")):
        """Play a clip at its own rate. Returns its URL, with the password, once it can be read."""
        self.unpublish(path)
        announcement = f"is publishing to path '{path}'"
        earlier = self.log.read_text().count(announcement)
        command = [need_program("ffmpeg"), "-nostdin", "-v", "fatal", "-re"]
        command += ["-stream_loop", "-1" if loop else "0", "-i", clip, *options]
        command += ["-f", "rtsp", "-rtsp_transport", "tcp", f"rtsp://127.0.0.1:{self.port}/{path}"]
        self._publishers[path] = subprocess.Popen(command)
        wait_until(lambda: self.log.read_text().count(announcement) > earlier)
        return self.url(path, next(iter(self._passwords)))

    def unpublish(self, path="gate"):
        if publisher := self._publishers.pop(path, None):
            publisher.kill()
            publisher.wait()

    def _is_listening(self):
        assert self.process.poll() is None, self.log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _settings(self):
        readers = [
            {"user": user, "pass": password, "permissions": [{"action": "read"}]}
            for user, password in self._passwords.items()
        ]
        return dict.fromkeys(["api", "metrics", "rtmp", "hls", "webrtc", "srt"], False) | {
            "rtspTransports": ["tcp"],
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspAuthMethods": ["basic", "digest"],
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                *readers,
            ],
            "paths": {"all_others": None},
        }
