"""Kills writers and a server again and again, and checks what they leave behind.

    python -m tests.faults.killing DIRECTORY ROUNDS

It is a program so that it can fork while it has no threads, which makes a start nearly free.
"""

import codecs
import http.client
import itertools
import json
import logging
import mmap
import os
import random
import shutil
import signal
import socket
import sqlite3
import sys
import time
import traceback
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from werkzeug.serving import make_server

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.store import LogDir, Root, follow
from tb_plugin_msinsight.backend.store.cache import cache_directory, entry, folder
from tb_plugin_msinsight.backend.store.cache.manifest import read_manifest
from tb_plugin_msinsight.backend.store.cache.segments import Segment
from tb_plugin_msinsight.backend.store.notes import Note, notes_file, read_notes
from tb_plugin_msinsight.backend.store.rules import rules_of
from tb_plugin_msinsight.collector import SummaryRecord, SummaryWriter
from tests.support.logs import ms_log, tf_log
from tests.support.routes import application
from tests.support.servers import PATIENCE_S

ROUNDS_PER_DIRECTORY = 5
WRITERS = ("summary", "tfevents")


class Tally:
    """Counts that outlive the process that keeps them."""

    def __init__(self):
        self._counts = np.frombuffer(mmap.mmap(-1, 64), np.int64)
        self._names = (*WRITERS, "edits")

    def __getitem__(self, name):
        return int(self._counts[self._names.index(name)])

    def __setitem__(self, name, count):
        self._counts[self._names.index(name)] = count


def fork(work, *arguments):
    if child := os.fork():
        return child
    signal.alarm(PATIENCE_S)  # No child outlives a parent that failed.
    try:
        work(*arguments)
    except BaseException:  # noqa: BLE001
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def ending(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def write(kind, directory, tally, rng):
    """Steps count up from 0, and the tally says how many of them were flushed."""
    writer = SummaryRecord(directory) if kind == "summary" else SummaryWriter(directory)
    for step in itertools.count():
        # The large records take several pages, so a kill can tear them.
        large = np.full(4000, step, np.float32) if step % 50 == 0 else None
        if kind == "summary":
            writer.add_value("scalar", "loss", step / 4)
            if large is not None:
                writer.add_value("tensor", "weight", large)
            writer.record(step)
        else:
            writer.add_scalar("loss", step / 4, step)
            if large is not None:
                writer.add_tensor("weight", large, step)
        if rng.random() < 0.1:
            writer.flush()
            tally[kind] = step + 1
            time.sleep(0.002)


def serve(logdir, listener):
    logs = LogDir([Root(str(logdir))])
    follow(logs, 0.005)
    make_server("127.0.0.1", 0, application(logs), True, fd=listener.fileno()).serve_forever()


def post_edits(address, tally):
    """Each edit changes two things, which must be stored together or not at all."""
    with suppress(ConnectionError, http.client.IncompleteRead, http.client.BadStatusLine):
        while True:
            number = tally["edits"]
            if number % 2:
                path, change = "/api/notes?run=noted", {"add_tags": [str(number)]}
                change["text"] = text_of(number)
            else:
                limits = [{"tag": tag, "above": number} for tag in ("one", "two")]
                path, change = "/api/rules", {"set_thresholds": limits}
            with closing(http.client.HTTPConnection(*address)) as connection:
                connection.request(
                    "POST", path, json.dumps(change), {"Content-Type": "application/json"}
                )
                reply = connection.getresponse()
                # The run is unknown until the server has found it.
                assert reply.status in (200, 404), reply.read()
            tally["edits"] += reply.status == 200


def text_of(number):
    return f"{number} " * 3000


def cache_state():
    return set(cache_directory().glob("*/*.columns"))


def check_cache():
    """A reader would quietly mend a damaged entry, so the entries are looked at first."""
    for path in cache_directory().glob(f"*/{folder.MANIFEST}"):
        manifest = read_manifest(path)
        assert manifest, path
        segments = {name: Segment(path.with_name(name), n) for name, n in manifest.segments.items()}
        for pieces, _ in manifest.columns.values():
            assert all(segments[piece.segment].load(piece) for piece in pieces), path


def check(logdir, flushed, edits):
    check_cache()
    logs = open_logdir(logdir)
    assert logs.problems == []
    for name, count in flushed.items():
        run = logs.runs.get(name)
        if run is None or "loss" not in run.scalars:
            assert count == 0, name
            continue
        loss, weights = run.scalars["loss"], run.tensors.get("weight", ())
        assert len(loss) >= count, name
        assert len(weights) * 50 >= count, name
        assert np.array_equal(loss.steps, np.arange(len(loss))), name
        assert np.array_equal(loss.values, loss.steps / 4), name
        assert all((each.array == each.step).all() for each in weights[-2:]), name
    check_edits(logs, edits)


def check_edits(logs, acknowledged):
    """The edit that was under way may have been stored as well."""
    note = read_notes([logs.runs["noted"].path])[0] or Note()
    limits = [each.above for each in rules_of(logs).thresholds]
    assert (note, limits) in (state_after(acknowledged), state_after(acknowledged + 1))
    for path in notes_file().parent.glob("*.sqlite"):
        with closing(sqlite3.connect(path)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def state_after(edits):
    notes, rules = range(1, edits, 2), range(0, edits, 2)
    note = Note(False, tuple(map(str, notes)), text_of(notes[-1])) if notes else Note()
    return note, list(rules[-1:]) * 2


def play(logdir, number, tally, rng):
    """One round. Gives the number of steps that each writer had flushed."""
    goals = {kind: rng.choice([0, 1, 1, 100]) for kind in WRITERS}
    goals["edits"] = tally["edits"] + rng.choice([0, 1, 1, 2])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address, victims = listener.getsockname(), [fork(serve, logdir, listener)]
    for kind in WRITERS:
        tally[kind] = 0
        own = random.Random(rng.random())
        victims.append(fork(write, kind, logdir / f"{kind} {number}", tally, own))
    poster = fork(post_edits, address, tally)
    try:
        # Waiting for progress, not for a time, spreads the kills alike on a slow machine.
        deadline = time.monotonic() + PATIENCE_S
        while any(tally[name] < goal for name, goal in goals.items()):
            assert time.monotonic() < deadline, "no progress"
            time.sleep(0.001)
    finally:
        for victim in rng.sample(victims, len(victims)):
            time.sleep(rng.uniform(0, 0.008))
            os.kill(victim, signal.SIGKILL)
    assert [ending(child) for child in (*victims, poster)] == [-signal.SIGKILL] * 3 + [0]
    return {f"{kind} {number}": tally[kind] for kind in WRITERS}


def warm_up(directory):
    """Loads here, once, what each child would otherwise load on first use."""
    for begin in (ms_log, tf_log):
        begin(directory).tensor("weight", np.ones(2, np.float32), 1)
    assert len(open_logdir(directory).runs["."].tensors["weight"][:]) == 2
    codecs.lookup("idna")


def main(directory, rounds):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    warm_up(directory / "warm")
    # The server then writes to its cache whenever a log has grown.
    entry.MIN_BYTES, entry.PAUSE_SECONDS = 1, 0
    rng, tally, totals = random.Random(9), Tally(), Counter()
    for first in range(0, rounds, ROUNDS_PER_DIRECTORY):
        logdir, flushed = directory / f"logs {first}", {}
        tf_log(logdir / "noted").scalar("loss", 1, 1)
        os.environ["MSINSIGHT_CACHE_DIR"] = str(directory / f"cache {first}")
        tally["edits"] = 0
        for number in range(first, min(first + ROUNDS_PER_DIRECTORY, rounds)):
            before = cache_state()
            flushed |= play(logdir, number, tally, rng)
            totals["cached"] += bool(cache_state() - before)
            totals["amid caching"] += any(cache_directory().glob(f"*/{folder.DRAFT}"))
            totals["amid an edit"] += any(notes_file().parent.glob("*-journal"))
            assert ending(fork(check, logdir, flushed, tally["edits"])) == 0, f"round {number}"
            totals["kills"] += 1
        totals["steps"] += sum(flushed.values())
        totals["edits"] += tally["edits"]
        shutil.rmtree(logdir)
    print(json.dumps(totals))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
