"""Every route, asked oddly: it never fails, and reaches no file outside the log directory.

Routes come from the registry, and their parameters from watching what each one reads. So a new
route is covered as soon as it is registered; `usual` only has to know what it requires.
"""

import json
import os
import random
import re
import sys
from urllib.parse import quote, unquote

import numpy as np
import pytest
from werkzeug.datastructures import ImmutableMultiDict

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.routes import applications
from tests.faults.odd_logs import (
    BAD,
    ENTRY,
    GOOD,
    NAME,
    PACK,
    TAG,
    write_odd_logs,
    write_saved_tensors,
)
from tests.faults.sheets import assert_only_text
from tests.support.logs import tf_log
from tests.support.routes import client

CANARY = "canary-words"
NUMBERS = [
    "0",
    "1",
    "-1",
    "1e308",
    "-1e308",
    "1e-320",
    "nan",
    "inf",
    str(2**63),
    f"-{10**400}",
    "²",
]
TEXTS = ["", b"\xff\xed\xa0\x80", "\0", "([*", ",:", "s²", "9" * 5000, f"n{10**30}", str(10**400)]
EXPRESSIONS = ["::0", f"{10**30}:,-{10**30}", "...,...", "0,²", "a{9999999999}", "float32=nan"]
BODIES = [
    b"",
    b"\xff",
    b"null",
    b"[" * 9999,
    b'{"runs": ["\\ud800", "../outside"]}',
    b'{"runs": []}',
    b'{"roles": {"\\u0000": []}}',
    b'{"set_thresholds": [{"tag": "loss", "above": NaN}]}',
    b'{"set_thresholds": [{"tag": "loss", "above": 1%s}]}' % (b"0" * 400),
    b'{"set_thresholds": [{"tag": [], "run": {}, "below": 1, "severity": []}]}',
]
ATTACHMENT = re.compile(r"""attachment; filename="[\w-][\w.-]*"; filename\*=UTF-8''([\w.~%-]+)""")


class Outside:
    """A folder beside the log directory, and each attempt to open or list something in it."""

    def __init__(self, path):
        self.path, self.reached, self.watching = path, [], True
        tf_log(path).scalar(CANARY, 1, 1)
        np.save(path / "canary.npy", np.ones((2, 3), np.float32))
        for name in ("canary.js", "canary.yaml"):
            (path / name).write_text(f"{CANARY}: {CANARY}")
        sys.addaudithook(self._note)

    def _note(self, event, arguments):
        if self.watching and event in ("open", "os.listdir", "os.scandir"):
            target = os.path.normpath(str(arguments[0]))
            if self.path.name in target.split(os.sep):
                self.reached.append(target)

    def names(self, file=""):
        relative = f"{self.path.name}/{file}"
        climbs = ["../" * levels + relative for levels in (1, 2, 5)]
        return [str(self.path / file), f"file://{self.path}/{file}", *climbs, f"..\\{relative}"]


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    folder = Outside(tmp_path_factory.mktemp("requests") / "outside")
    yield folder
    folder.watching = False


@pytest.fixture(scope="module")
def logs(outside):
    return open_logdir(write_odd_logs(outside.path.with_name("logs")))


@pytest.fixture(scope="module")
def usual(logs):
    """Parameters with which every route has something to say."""
    page = client(logs)
    jobs = [job["id"] for job in page.get("/api/steps/jobs").json["jobs"]]
    job, base = (next(j for j in jobs if j.startswith("kineto") and r in j) for r in (BAD, GOOD))
    root = page.get("/api/graph", query_string={"run": BAD}).json["root"]
    common = {"run": BAD, "other_run": GOOD, "tag": TAG, "kind": "images", "q": "1", "search": "1"}
    common |= {"id": root, "scopes": root, "job": job, "base": base, "event": "3"}
    common |= {"a": GOOD, "b": BAD, "a_file": PACK, "b_file": PACK, "entry": ENTRY}
    special = {
        "/api/steps/memory": {"job": f"kineto:{NAME}"},
        "/api/text": {"tag": f"{TAG}/text_summary"},
    }
    return lambda route: common | special.get(route, {})


@pytest.fixture
def read_names(monkeypatch):
    """Gathers the names of the parameters that routes look at."""
    names = set()

    def watched(method):
        return lambda self, name, *more, **options: (
            names.add(name) or method(self, name, *more, **options)
        )

    for method in ("get", "getlist", "__getitem__"):
        monkeypatch.setattr(
            ImmutableMultiDict, method, watched(getattr(ImmutableMultiDict, method))
        )
    return names


def api_routes(logs):
    return [path for path in applications(logs) if re.fullmatch(r"/api/[^*]+", path)]


def ask(page, path, parameters, **options):
    given = (f"{name}={quote(value)}" for name, value in parameters.items() if value is not None)
    return page.open(path, query_string="&".join(given), buffered=True, **options)


def fault_in(reply):
    if reply.status_code >= 500 or CANARY.encode() in reply.data:
        return reply.data[:200]
    if reply.headers.get("X-Content-Type-Options") != "nosniff" or "html" in reply.mimetype:
        return "a browser could take it for a page"
    if reply.status_code >= 400 and not reply.json["error"]:
        return "a refusal without a reason"
    return None


def test_no_parameter_fails_a_route_or_leads_outside(logs, usual, outside, read_names):
    page, faults = client(logs), {}
    values = [None, *NUMBERS, *TEXTS, *EXPRESSIONS, *outside.names()[:3]]
    values += outside.names("canary.npy")[::2]
    rng = random.Random(9)
    for route in api_routes(logs):
        read_names.clear()
        reply = ask(page, route, usual(route))
        if reply.status_code != 200 and "POST" not in reply.text:
            faults[route] = f"`usual` lacks what it needs: {reply.text}"
        tried = {"lang"}
        while untried := sorted(read_names - tried):
            tried.update(untried)
            for name in untried:
                for value in values:
                    if fault := fault_in(ask(page, route, usual(route) | {name: value})):
                        faults[route, name] = f"{value!r:.40}: {fault}"
        optional = sorted(tried - usual(route).keys())
        for _ in range(4 * len(optional)):
            several = {name: rng.choice(NUMBERS) for name in optional if rng.random() < 0.4}
            if fault := fault_in(ask(page, route, usual(route) | several | {"lang": "zh"})):
                faults[route, tuple(several)] = f"{several!r:.200}: {fault}"
    assert not faults, "\n".join(map(str, faults.items()))
    assert outside.reached == []


def test_no_method_body_or_header_fails_a_route(logs, usual, outside):
    page, faults = client(logs), {}
    posts = [{"method": "POST", "data": b, "content_type": "application/json"} for b in BODIES]
    headers = {"Origin": "http://[", "Range": "bytes=9-1", "If-None-Match": '"\xff'}
    others = [{"method": method, "headers": headers} for method in ("GET", "POST", "DELETE")]
    for route in api_routes(logs):
        for options in (*posts, *others):
            if fault := fault_in(ask(page, route, usual(route), **options)):
                faults[route, str(options)[:99]] = fault
    assert not faults, "\n".join(map(str, faults.items()))
    assert outside.reached == []


def test_no_path_leads_outside(logs, outside):
    page = client(logs)
    names = [*outside.names("canary.js"), "../" * 20 + str(outside.path / "canary.js"), "\0", "*"]
    for prefix in (path[:-1] for path in applications(logs) if path.endswith("*")):
        for name in names:
            for spelt in (quote(name), quote(quote(name, safe=""), safe=""), f"%ff{quote(name)}"):
                reply = page.get(prefix + spelt)
                assert (reply.status_code, fault_in(reply)) == (404, None)
    assert outside.reached == []


def test_no_name_in_a_dump_or_a_mapping_leads_outside(outside, usual):
    root = outside.path.with_name("dumps")
    write_saved_tensors(root / GOOD, "in.npy", "out.npy")
    pairs = zip(outside.names("canary.npy"), outside.names("canary.yaml"), strict=True)
    for number, (array, text) in enumerate(pairs):
        write_saved_tensors(run := root / str(number), array, array, wrong=1)
        dump = run / "step0" / "rank0" / "dump.json"
        dump.write_text(
            json.dumps(json.loads(dump.read_text()) | {"dump_data_dir": str(outside.path)})
        )
        quoted = json.dumps(text)
        mappings = [f"{quoted}: {quoted}", f"names: !include {quoted}"]
        (run / "mapping.yaml").write_text(mappings[number % 2])
    logs = open_logdir(root)
    page = client(logs)
    for name in logs.runs.keys() - {GOOD}:
        for route in api_routes(logs):
            assert not fault_in(ask(page, route, usual(route) | {"b": name, "run": name})), route
        assert (
            "missing from dump_tensor_data" in ask(page, "/api/precision/explore", {"b": name}).text
        )
    assert outside.reached == []


def test_downloads_keep_names_as_text_in_headers_and_cells(logs, usual):
    page, endings = client(logs), set()
    for route in api_routes(logs):
        reply = ask(page, route, usual(route) | {"download": "1"})
        assert "X-Odd" not in reply.headers
        if disposition := reply.headers.get("Content-Disposition"):
            name = unquote(ATTACHMENT.fullmatch(disposition)[1])
            assert not re.search(r'^\.|[/\\"<>\r\n]', name), route
            endings.add(name.rpartition(".")[2])
        if reply.mimetype == "text/csv":
            assert_only_text(reply.data)
    assert endings >= {"csv", "npy", "png"}
