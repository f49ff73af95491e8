"""The reader of any Chrome trace, against the standard library's reading of the same text."""

import gzip
import io
import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tb_plugin_msinsight.formats.profiles.chrome import reader as chrome
from tb_plugin_msinsight.formats.profiles.chrome.reader import Dialect
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.trace import Label, Role

PLAIN = Dialect(
    lambda process, thread, cat, name, args: Label(
        name, Role.OTHER, cat, json.dumps(args.get("k"))
    ),
    label_args=("k",),
    flows=("launch",),
)


def read(data, piece_size=chrome.PIECE_SIZE, dialect=PLAIN):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chrome, "open_binary", lambda _: io.BytesIO(data))
        return chrome.read_trace("logs/t.json", dialect, piece_size)


def span(name, ts, dur=1, **more):
    return {"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": ts, "dur": dur, **more}


def names(result):
    return [result.trace.labels[index].name for index in result.trace.label_ids]


texts = st.lists(st.sampled_from([*'"\\{}[],: a\n步', '},{"ph":', '"traceEvents":['])).map("".join)
values = st.recursive(
    texts | st.integers(0, 9),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
spans = st.builds(
    span,
    texts,
    st.integers(0, 10**6).map(lambda ns: str(Decimal(1736408883688177930 + ns) / 1000)),
    st.sampled_from([0, 2.5, "6.953"]),
    tid=st.sampled_from([1, "1", "stream 7"]),
    args=st.fixed_dictionaries({"k": values}),
)


@given(
    events=st.lists(spans, max_size=5),
    header=st.none() | st.tuples(values, values),
    indent=st.sampled_from([None, 2]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    pack=st.sampled_from(
        [bytes, gzip.compress, lambda text: gzip.compress(text[:9]) + gzip.compress(text[9:])]
    ),
    piece_size=st.sampled_from([1, 2, 7, 64, 4096]),
)
def test_any_layout_reads_as_json_does(*, events, header, indent, encoding, pack, piece_size):
    document = events
    if header:
        document = {"a": {"traceEvents": [header[0]]}, "traceEvents": events, "z": header[1]}
    text = json.dumps(document, indent=indent, ensure_ascii=False).replace("\n", "\r\n")
    result = read(pack(text.encode(encoding)), piece_size)
    trace = result.trace
    labels = [trace.labels[index] for index in trace.label_ids]
    assert sorted(
        (
            trace.origin_ns + round(start * 1000),
            length,
            label.name,
            label.shapes,
            trace.tracks[t].name,
        )
        for start, length, label, t in zip(
            trace.starts, trace.durations, labels, trace.track_ids, strict=True
        )
    ) == sorted(
        (
            Decimal(e["ts"]) * 1000,
            float(e["dur"]),
            e["name"],
            json.dumps(e["args"]["k"]),
            str(e["tid"]),
        )
        for e in events
    )
    assert result.notes == []
    assert result.header == ({"a": document["a"], "z": document["z"]} if header else {})


def test_a_cut_at_any_byte_leaves_the_complete_events_and_a_note():
    events = [span('a"}]', 1), span("步\\", 2, args={"k": [{}, {}]}), span("c", 3)]
    text = json.dumps({"traceEvents": events, "z": 1}, ensure_ascii=False).encode()
    parts = [json.dumps(event, ensure_ascii=False).encode() for event in events]
    for size in range(len(text)):
        if size <= text.index(b"["):
            with pytest.raises(FormatError, match=r"t\.json .* ends before"):
                read(text[:size], 16)
            continue
        result = read(text[:size] + bytes(size % 3), 16)
        whole = sum(part in text[:size] for part in parts)
        assert names(result) == [event["name"] for event in events[:whole]]
        assert ["t.json is cut off" in note for note in result.notes] == [True]


def test_an_array_that_closes_early_is_noted():
    result = read(json.dumps([span("a", 1)]).encode() + json.dumps([span("b", 2)]).encode())
    assert names(result) == ["a"]
    assert "damaged" in result.notes[0]


def test_a_cut_gzip_gives_what_it_holds():
    packed = gzip.compress(json.dumps([span(str(n), n) for n in range(2000)]).encode())
    result = read(packed[: len(packed) // 2])
    assert len(result.trace) > 500
    assert names(result) == [str(n) for n in range(len(result.trace))]
    assert "cut off" in result.notes[0]


@pytest.mark.parametrize("base", [0, 7328287604251, 1798184632780379])
def test_numbers_keep_their_nanoseconds(base):
    events = [f'{{"ph":"X","ts":{base}.{ns:03},"dur":1}}' for ns in range(1, 1000, 37)]
    trace = read(f"[{','.join(events)},]".encode()).trace
    assert trace.origin_ns == base * 1000 + 1
    assert list(trace.starts) == [ns / 1000 for ns in range(0, 999, 37)]


@pytest.mark.parametrize(
    ("fault", "shapes"),
    [
        (b"N/A", None),
        (b'[",]", ], ', [",]"]),
        (b"-inf", None),
        (b'"a\tN/A"', "a N/A"),
        (b'"C:\\x"', "C:\\x"),
        (b'"\xff"', "\ufffd"),
    ],
)
def test_known_faults_are_mended(fault, shapes):
    result = read(json.dumps([span("a", 1, args={"k": 77})]).encode().replace(b"77", fault))
    assert (json.loads(result.trace.labels[0].shapes), result.notes) == (shapes, [])


@pytest.mark.parametrize("piece_size", [16, 4096])
@pytest.mark.parametrize(
    "fault", [b'"a"b"c"', b'"5" tall"', b"[]", b'"x", "dur": -1', b'"x", "ts": "?"']
)
def test_a_damaged_event_costs_only_itself(fault, piece_size):
    bad = b'{"ph": "X", "ts": 2, "dur": 1, "name": %b}' % fault
    text = json.dumps([span("a", 1), 77, span("c", 3), span("d", 4)]).encode()
    result = read(text.replace(b"77", bad), piece_size)
    assert names(result) == ["a", "c", "d"]
    assert result.notes == ["Damaged events in t.json are left out: 1."]


def test_begins_and_ends_pair_up_within_their_thread():
    marks = [("E", 1, 0), ("B", 1, 1), ("B", 2, 2), ("B", 1, 3), ("E", 1, 4), ("E", 1, 9)]
    result = read([{"ph": ph, "name": f"at {ts}", "tid": t, "ts": ts} for ph, t, ts in marks], 8)
    assert (names(result), list(result.trace.durations)) == (["at 1", "at 3"], [8, 1])


def test_arrows_link_the_innermost_running_event_to_its_kernels():
    events = [span("outer", 0, 50), span("op", 1, 20), span("done", 2, 1)]
    for flow, cat in enumerate(["launch", "launch", "other"]):
        events += [
            {"ph": "f", "cat": cat, "id": str(flow), "pid": 2, "tid": 1, "ts": 60 + 5 * flow},
            span("kernel", 60 + 5 * flow, pid=2),
            {"ph": "s", "cat": cat, "id": flow, "pid": 1, "tid": 1, "ts": 10},
        ]
    events.append({"ph": "M", "name": "process_name", "pid": 2, "args": {"name": "Device"}})
    trace = read(events).trace
    assert list(trace.correlations) == [-1, 0, -1, 0, 0, -1]
    assert [track.process for track in trace.tracks] == ["1", "Device"]


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: b'{"a":' + b"[" * 100_000, "64 levels"),
        (lambda: b'[{"args":' + b'{"a":' * 100_000, "64 levels"),
        (lambda: gzip.compress(b"[") + gzip.compress(bytes(1 << 20)) * 10_000, "200 times"),
        (lambda: b'[{"name":"' + b"a" * (17 << 20), "16 MB"),
        (lambda: b"[" + b"[1]," * 2000, "not trace events"),
        (lambda: b"<html>", "not JSON"),
    ],
)
def test_what_is_over_a_limit_is_refused(make, why):
    with pytest.raises(FormatError, match=rf"t\.json .*{why}"):
        read(make())
