"""A real TensorBoard, and a real Chromium page that shows Insight inside it."""

import json
import re
from contextlib import ExitStack
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.servers import eventually, fetch, loaded_runs, tensorboard

FRAME = "iframe[src*='name=insight']"
LOST_SERVER = "net::ERR_"
"""A request can be cut off at any point, and Chromium has a name for each."""

COUNT_REQUESTS = """if (window !== top) {
  window.unanswered = 0;
  for (const [owner, name] of [[window, "fetch"], [Response.prototype, "json"]]) {
    const real = owner[name];
    owner[name] = function (...given) {
      unanswered++;
      return real.apply(this, given).finally(() => unanswered--);
    };
  }
}"""
# A card is mounted, seen and measured before it asks for its data, each in a frame of its own.
STAYS_QUIET = """async () => {
  for (let frames = 0; frames < 6; frames++) {
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    if (unanswered || document.fonts.status === "loading") return false;
  }
  return true;
}"""


class Server:
    """One `tensorboard` process on a free loopback port."""

    def __init__(self, logdir, flags=()):
        self._flags = [*([f"--logdir={logdir}"] if logdir else []), "--reload_interval=1", *flags]
        self._process = ExitStack()
        self.port = 0
        self.start()

    def start(self):
        """Starts the server; after `stop`, on the same port."""
        self.url = self._process.enter_context(tensorboard(*self._flags, f"--port={self.port}"))
        self.port = urlsplit(self.url).port
        self.running = True

    def stop(self):
        self._process.close()
        self.running = False

    def settle(self):
        """Waits for the first reading and its findings, whose end makes a page ask again."""
        loaded_runs(self.url)
        findings = f"{self.url}data/plugin/insight/api/findings"
        eventually(lambda: not json.loads(fetch(findings))["pending"])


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
        page.add_init_script(COUNT_REQUESTS)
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
        address = self.page.url.split("#")[0] if "#" in self.page.url else self.server.url
        self.page.goto(address + insight_hash(state))
        self._wait_for_shell()

    def reload(self):
        self.page.reload()
        self._wait_for_shell()

    def _wait_for_shell(self):
        self.page.frame_locator(FRAME).locator(".shell").wait_for()

    def settle(self):
        """Waits until the page has its replies and fonts, which move what a test points at."""
        eventually(lambda: self.frame.evaluate(STAYS_QUIET))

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
