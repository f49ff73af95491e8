"""Many clients of a real TensorBoard while its logs grow. INSIGHT_TEST_SOAK_S sets for how long."""

import io
import json
import os
import random
import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import numpy as np
import PIL.Image
import psutil

from tb_plugin_msinsight.formats.framing import frame
from tests.support.logs import START, event, ms_log, nested, single, tf_log
from tests.support.servers import eventually, fetch, loaded_runs, tensorboard

SECONDS = float(os.environ.get("INSIGHT_TEST_SOAK_S", "60"))
CLIENTS, WRITERS = 20, 8
BATCH = 20
SLACK_BYTES = 40 << 20
"""What the allocator and the replies under way may hold at one moment and not at another."""


class Writer:
    """Appends steps whose values follow from their numbers, and stops mid-record in between."""

    def __init__(self, logdir, number):
        self.name, self.steps, self._number = f"run{number}", 0, number
        self.log = (ms_log, tf_log)[number % 2](logdir / self.name)
        self._rng = random.Random(number)
        self.append()

    def values(self, steps):
        return np.asarray(steps) % 997 / 4 + self._number

    def append(self):
        first, log = self.steps, self.log
        steps = range(first, first + BATCH)
        records = (
            event(step, START + step, nested(1, "loss") + single(log.scalar_field, value))
            for step, value in zip(steps, self.values(steps), strict=True)
        )
        data = b"".join(map(frame, records))
        cut = self._rng.randrange(len(data))
        self.steps += BATCH
        log.append_raw(data[:cut])
        time.sleep(0.1)
        log.append_raw(data[cut:])
        if first % (10 * BATCH) == 0:
            log.image("digit", np.full((4, 4, 3), self._number), first)
            log.histogram("weight", np.arange(50) + first, first)


class Client:
    """`fetch` raises for any status but 2xx, and for a reply that is shorter than it says."""

    def __init__(self, api, writers, seed):
        self._api, self._writers, self._rng = api, writers, random.Random(seed)
        self._seen = dict.fromkeys(writers, 1)
        self.turns = 0

    def take_turn(self):
        questions = [self.curve, self.curve, self.table, self.listing, self.media, self.findings]
        for question in self._rng.sample(questions, len(questions)):
            question(self._rng.choice(self._writers))
            time.sleep(0.05)
        self.turns += 1

    def _get(self, route, writer, query=""):
        return fetch(f"{self._api}/{route}?run={writer.name}&{query}")

    def _saw(self, writer, count):
        assert self._seen[writer] <= count <= writer.steps
        self._seen[writer] = count

    def curve(self, writer):
        points = self._rng.choice([50, 1000, 10**6])
        curve = json.loads(self._get("scalars", writer, f"tag=loss&points={points}&smoothing=0.6"))
        steps = np.array(curve["steps"])
        assert (steps[0], steps[-1]) == (0, curve["total"] - 1)
        assert (np.diff(steps) > 0).all()
        assert np.array_equal(curve["values"], writer.values(steps))
        assert np.array_equal(curve["wall_times"], START + steps)
        assert len(curve["smoothed"]) == len(steps)
        assert curve["last"]["step"] == steps[-1]
        assert curve["exact"] == (len(steps) == curve["total"])
        self._saw(writer, curve["total"])

    def table(self, writer):
        text = self._get("scalars.csv", writer, "tag=loss")
        assert text.endswith(b"\n")
        rows = np.loadtxt(io.BytesIO(text), delimiter=",", skiprows=1, usecols=(2, 3, 4), ndmin=2)
        steps = np.arange(len(rows))
        assert np.array_equal(rows, np.c_[steps, START + steps, writer.values(steps)])
        self._saw(writer, len(rows))

    def listing(self, _writer):
        listed = json.loads(fetch(f"{self._api}/runs"))
        assert [run["name"] for run in listed["runs"]] == [each.name for each in self._writers]
        assert listed["problems"] == []

    def media(self, writer):
        image = PIL.Image.open(io.BytesIO(self._get("image", writer, "tag=digit")))
        assert (np.asarray(image) == writer.values(0)).all()
        steps = json.loads(self._get("records", writer, "kind=histograms&tag=weight"))["steps"]
        assert steps == [10 * BATCH * n for n in range(len(steps))]
        assert json.loads(self._get("histograms", writer, "tag=weight"))

    def findings(self, writer):
        assert "findings" in json.loads(self._get("findings", writer))


def repeat(action, stop):
    while not stop.is_set():
        action()


def test_every_reply_is_a_prefix_and_memory_follows_the_data(tmp_path):
    writers, stop = [Writer(tmp_path, number) for number in range(WRITERS)], threading.Event()
    flags = f"--logdir={tmp_path}", "--reload_interval=1"
    with tensorboard(*flags) as url, ThreadPoolExecutor(CLIENTS + WRITERS) as pool:
        loaded_runs(url)
        (server,) = (
            child
            for child in psutil.Process().children()
            if child.status() != psutil.STATUS_ZOMBIE and flags[0] in child.cmdline()
        )
        api = f"{url}data/plugin/insight/api"
        clients = [Client(api, writers, seed) for seed in range(CLIENTS)]
        actions = [each.append for each in writers] + [each.take_turn for each in clients]
        running = [pool.submit(repeat, action, stop) for action in actions]

        def beyond_the_data(seconds):
            """The server's memory less its logs' size, once every client has asked all again."""
            turns = [client.turns + 1 for client in clients]
            wait(running, seconds, FIRST_EXCEPTION)
            eventually(
                lambda: (
                    any(each.done() for each in running)
                    or all(c.turns >= goal for c, goal in zip(clients, turns, strict=True))
                )
            )
            return server.memory_info().rss - sum(w.log.path.stat().st_size for w in writers)

        try:
            warm, last = beyond_the_data(SECONDS / 4), beyond_the_data(SECONDS * 3 / 4)
        finally:
            stop.set()
        for each in running:
            each.result()
        print(f"{sum(c.turns for c in clients)} turns; grew by {(last - warm) / 1e6:.1f} MB")
        assert last - warm < SLACK_BYTES

        def totals():
            curves = (fetch(f"{api}/scalars?run={each.name}&tag=loss") for each in writers)
            return [json.loads(curve)["total"] for curve in curves]

        eventually(lambda: totals() == [each.steps for each in writers])
