"""Firefox ESR, driven over WebDriver BiDi and kept off the network.

Playwright drives only its own build of Firefox. Clicks and keys here are the browser's real input.
"""

import json
import os
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.support.browser import TIME_ZONE
from tests.support.tiers import need_program
from tests.support.waiting import wait_until

TIMEOUT_S = 60
ENTER, ESCAPE = "\ue007", "\ue00c"
PREFERENCES = {
    "network.dns.disabled": True,  # so that nothing but an address such as 127.0.0.1 is reached
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,  # it would take the focus
    "browser.download.panel.shown": True,
}
# The last match, as a dialog lies over the page. A label stands for its control.
_FIND = """(selector, text) => {
  const has = (each) => (each.ariaLabel ?? each.innerText).includes(text) && each.checkVisibility();
  const found = [...document.querySelectorAll(selector)].findLast(has);
  found?.scrollIntoView({ block: "center" });
  return found?.control ?? found;
}"""
_DESCRIBE = """() => JSON.stringify({
  focused: [document.hasFocus(), document.activeElement.tagName],
  dialogs: document.querySelectorAll("dialog").length,
  text: document.body.innerText,
})"""


class Firefox:
    """One tab. It notes its console errors."""

    def __init__(self, socket, downloads):
        self.downloads, self.errors = downloads, []
        self._socket, self._ids = socket, count()
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._tab = {"context": self._call("browsingContext.create", type="tab")["context"]}
        self._call(
            "browsingContext.setViewport", viewport={"width": 1280, "height": 900}, **self._tab
        )

    def open(self, url):
        self._call("browsingContext.navigate", url=url, wait="complete", **self._tab)

    def back(self):
        self._call("browsingContext.traverseHistory", delta=-1, **self._tab)

    def evaluate(self, function, *texts):
        arguments = [{"type": "string", "value": text} for text in texts]
        call = {"functionDeclaration": function, "arguments": arguments, "awaitPromise": True}
        reply = self._call("script.callFunction", target=self._tab, **call)
        assert reply["type"] == "success", reply
        return reply["result"]

    def see(self, selector, text=""):
        """Waits for a visible element that has this text."""
        try:
            return {"sharedId": wait_until(lambda: self._find(selector, text), TIMEOUT_S)}
        except AssertionError as error:
            error.add_note(f"no {selector} {text!r} in {self.evaluate(_DESCRIBE)['value']}")
            raise

    def see_no(self, selector, text=""):
        wait_until(lambda: not self._find(selector, text), TIMEOUT_S)

    def click(self, selector, text="", times=1):
        origin = {"type": "element", "element": self.see(selector, text)}
        presses = [{"type": type, "button": 0} for type in ("pointerDown", "pointerUp")]
        self._act(
            "pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *presses * times]
        )

    def press(self, name):
        self.click("button, a", name)

    def fill(self, label, keys):
        self.see("label", label)
        select = f"(...label) => {{ const box = ({_FIND})(...label); box.focus(); box.select(); }}"
        self.evaluate(select, "label", label)
        self.type(keys)

    def type(self, keys):
        self._act("key", [{"type": t, "value": key} for key in keys for t in ("keyDown", "keyUp")])

    def _find(self, selector, text):
        return self.evaluate(_FIND, selector, text).get("sharedId")

    def _act(self, type, actions):
        source = {"type": type, "id": type, "actions": actions}
        self._call("input.performActions", actions=[source], **self._tab)

    def _call(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(TIMEOUT_S)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def firefox(folder):
    profile, downloads = folder / "profile", folder / "downloads"
    profile.mkdir()
    downloads.mkdir()
    preferences = PREFERENCES | {"browser.download.dir": str(downloads)}
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [need_program("firefox-esr"), "--headless", "--no-remote", "--profile", profile]
    own = {"HOME": str(folder), "TZ": TIME_ZONE, "MOZ_CRASHREPORTER_DISABLE": "1"}
    with (folder / "firefox.log").open("wb") as log:
        process = subprocess.Popen(
            [*command, "--remote-debugging-port=0", "about:blank"],
            stdout=log,
            stderr=log,
            env=os.environ | own | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},
        )
    try:
        announced = profile / "WebDriverBiDiServer.json"
        address = wait_until(lambda: announced.exists() and announced.read_text(), TIMEOUT_S)
        url = "ws://{ws_host}:{ws_port}/session".format(**json.loads(address))
        with connect(url, proxy=None, max_size=None, open_timeout=TIMEOUT_S) as socket:
            yield Firefox(socket, downloads)
    finally:
        process.terminate()
        process.wait(TIMEOUT_S)
