"""A real TensorBoard, and a real Chromium page that shows Insight inside it."""

import re
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import expect

START_TIMEOUT_S = 90
FRAME = "iframe[src*='name=insight']"


class Server:
    """One `tensorboard` process on a free loopback port."""

    def __init__(self, logdir, flags, log_path):
        self.arguments = ["--logdir", str(logdir)] if logdir else []
        self.arguments += ["--host", "127.0.0.1", "--reload_interval", "1", *flags]
        self.log_path = Path(log_path)
        self.port = 0
        self.start()

    def start(self):
        """Starts the server; after `stop`, on the same port."""
        command = [sys.executable, "-m", "tensorboard.main", *self.arguments]
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, "--port", str(self.port)], stdout=log, stderr=subprocess.STDOUT
            )
        try:
            self.url, port = self._wait_for_address()
        except BaseException:
            self.stop()
            raise
        self.port = int(port)

    def _wait_for_address(self):
        deadline = time.monotonic() + START_TIMEOUT_S
        while time.monotonic() < deadline and self.process.poll() is None:
            if found := re.search(r" at (http://[\d.]+:(\d+)/\S*) ", self.log_path.read_text()):
                return found.groups()
            time.sleep(0.05)
        raise RuntimeError(f"TensorBoard did not start:\n{self.log_path.read_text()}")

    @property
    def running(self):
        return self.process.poll() is None

    def stop(self):
        self.process.kill()  # Its data server ends by itself when this closes its input.
        self.process.wait()


def insight_hash(state):
    """`"tab=metrics&tags=loss"` as TensorBoard's hash. A whole hash, from `#`, is kept as it is."""
    if state.startswith("#"):
        return state
    parts = [part.removeprefix("p.insight.") for part in state.split("&") if part]
    return "&".join(["#insight", *(f"p.insight.{part}" for part in parts)])


class Tab:
    """`page` is TensorBoard's page, `frame` Insight's iframe in it, `server` the process."""

    def __init__(self, page, server):
        self.page = page
        self.server = server
        self._errors = []
        self._allowed = []
        page.on("console", self._on_console)
        page.on("pageerror", lambda error: self._errors.append(f"{error.message} {error.stack}"))

    def _on_console(self, message):
        if message.type == "error":
            self._errors.append(f"{message.text} {message.location['url']}")

    @property
    def frame(self):
        return self.page.wait_for_selector(FRAME, state="attached").content_frame()

    def allow_errors(self, pattern):
        """Lets the console errors pass that a test provokes. Each ends with its source's URL."""
        self._allowed.append(pattern)

    def unexpected_errors(self):
        # Under --path_prefix TensorBoard asks for its own fonts without the prefix.
        own_fonts = rf"404 .* http://127\.0\.0\.1:{self.server.port}/font-roboto/"
        allowed = [*self._allowed, *([own_fonts] if self.server.url.count("/") > 3 else [])]
        return [e for e in self._errors if not any(re.search(known, e) for known in allowed)]

    def open(self, state=""):
        """Goes to a view; on an open page, as pasting a link into the address bar does."""
        self.page.goto(self.server.url + insight_hash(state))
        self._wait_for_shell()

    def reload(self):
        self.page.reload()
        self._wait_for_shell()

    def _wait_for_shell(self):
        self.page.frame_locator(FRAME).locator(".shell").wait_for()

    def expect_state(self, entry):
        """Waits until the URL holds an entry such as `tab=metrics`, spelt as in the URL."""
        expect(self.page).to_have_url(re.compile(rf"&p\.insight\.{re.escape(entry)}(&|$)"))

    def show(self, name):
        """Clicks a sub-tab."""
        self.frame.get_by_role("tab", name=name).click()

    def card(self, card_id):
        """The card with an id such as `scalars:loss`; of a pinned card, the pinned copy."""
        quoted = card_id.replace("\\", "\\\\").replace('"', '\\"')
        return self.frame.locator(f'[data-card="{quoted}"]').first
