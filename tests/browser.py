"""Drives headless Chromium for tests, over its DevTools pipe.

    from tests.browser import open_browser

    with open_browser() as browser:
        browser.open("http://127.0.0.1:8080/")
        browser.click("a.target")
        browser.wait_for("document.querySelector('svg') !== null")
        assert browser.text("h1") == "History"
        assert browser.errors == []

A test's target lists //tests:browser in its data.
"""

import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import pytest

TIMEOUT_SECONDS = 120
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # Chromium's own sandbox cannot start as root, or inside Bazel's.
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    # The browser reaches nothing but the test's own server.
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


class Browser:
    """One tab. `errors` collects uncaught exceptions, logged errors and dialogs; `requests`, the URLs fetched."""

    def __init__(self, process: subprocess.Popen[bytes], width: int, height: int) -> None:
        assert process.stdin and process.stdout
        self.errors: list[str] = []
        self.requests: list[str] = []
        self._commands, self._replies = process.stdin, process.stdout.fileno()
        self._unread = b""
        self._last_id = 0
        self._session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def call(self, method: str, **params: Any) -> Any:
        """Calls a method of the DevTools protocol and returns its result."""
        awaited = self._send(method, params)
        while (message := self._receive()).get("id") != awaited:
            self._note(message.get("method", ""), message.get("params", {}))
        assert "error" not in message, f"{method}: {message['error']}"
        return message["result"]

    def open(self, url: str) -> None:
        result = self.call("Page.navigate", url=url)
        assert "errorText" not in result, f"{url}: {result['errorText']}"
        self.wait_for("location.href !== 'about:blank' && document.readyState === 'complete'")

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, f"{expression}: {reply['result'].get('description')}"
        return reply["result"].get("value")

    def wait_for(self, condition: str) -> None:
        """Waits until a JavaScript expression is true, across navigations."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:
            with contextlib.suppress(AssertionError):
                if self.evaluate(f"Boolean({condition})"):
                    return
            assert time.monotonic() < deadline, f"never became true: {condition}"
            time.sleep(0.05)

    def text(self, selector: str) -> str:
        return str(self.evaluate(f"document.querySelector({json.dumps(selector)}).textContent"))

    def texts(self, selector: str) -> list[str]:
        return list(self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"))

    def click(self, selector: str) -> None:
        """Clicks the middle of an element with the mouse, so a covered element is not clicked."""
        x, y = self.evaluate(f"""(() => {{
            const element = document.querySelector({json.dumps(selector)});
            element.scrollIntoView({{block: 'nearest'}});
            const box = element.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }})()""")
        for event in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=event, x=x, y=y, button="left", clickCount=1)

    def fill(self, selector: str, value: str) -> None:
        """Sets an input or a select, and fires the events that a user would."""
        self.evaluate(f"""(() => {{
            const element = document.querySelector({json.dumps(selector)});
            element.value = {json.dumps(value)};
            for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, {{bubbles: true}}));
        }})()""")

    def _send(self, method: str, params: dict[str, Any]) -> int:
        self._last_id += 1
        message = {"id": self._last_id, "method": method, "params": params, **self._session}
        self._commands.write(json.dumps(message).encode() + b"\0")
        self._commands.flush()
        return self._last_id

    def _receive(self) -> Any:
        while b"\0" not in self._unread:
            ready, _, _ = select.select([self._replies], [], [], TIMEOUT_SECONDS)
            if not ready or not (chunk := os.read(self._replies, 1 << 20)):
                raise RuntimeError("Chromium stopped answering")
            self._unread += chunk
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)

    def _note(self, event: str, details: Any) -> None:
        if event == "Runtime.exceptionThrown":
            self.errors.append(json.dumps(details["exceptionDetails"]))
        elif event == "Log.entryAdded" and details["entry"]["level"] == "error":
            self.errors.append(f"{details['entry']['text']} {details['entry'].get('url', '')}")
        elif event == "Page.javascriptDialogOpening":
            self.errors.append(f"dialog: {details['message']}")
            self._send("Page.handleJavaScriptDialog", {"accept": False})
        elif event == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])


@contextlib.contextmanager
def open_browser(width: int = 1280, height: int = 800) -> Iterator[Browser]:
    """Starts Chromium. Without it the test is skipped, or fails if the variable CI is set."""
    program = shutil.which("chromium")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is missing: apt-get install chromium")
    assert program
    # Chromium puts a socket in its temporary folder, and Bazel's is too long a path for one.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        # Chromium reads commands from descriptor 3 and answers on 4.
        redirect = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'
        with subprocess.Popen(
            ["sh", "-c", redirect, "sh", program, *FLAGS, f"--user-data-dir={home}/profile"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home},
            start_new_session=True,
        ) as process:
            try:
                yield Browser(process, width, height)
            finally:
                os.killpg(process.pid, signal.SIGKILL)
