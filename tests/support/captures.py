"""Reads back what the profiler wrote, through the reader that the viewer uses."""

from typing import NamedTuple

from tb_plugin_msinsight.backend.analysis.steps.breakdown import complete
from tb_plugin_msinsight.formats.bundles import Bundle
from tb_plugin_msinsight.formats.profiles.claims import KINETO
from tb_plugin_msinsight.model.trace import Label, Role


class Event(NamedTuple):
    label: Label
    start: float
    end: float

    def holds(self, other):
        return self.start <= other.start and other.end <= self.end


class Capture:
    def __init__(self, path):
        self.profile = complete(KINETO.read(Bundle(path.name, (str(path),))))
        trace = self.profile.trace
        rows = zip(trace.label_ids, trace.starts, trace.starts + trace.durations, strict=True)
        self.events = [Event(trace.labels[label], start, end) for label, start, end in rows]

    def of(self, role, inside=None):
        found = (event for event in self.events if event.label.role == role)
        return [event for event in found if inside is None or inside.holds(event)]

    def names(self, role, inside=None):
        return [event.label.name for event in self.of(role, inside)]

    def types(self, inside=None):
        return [event.label.type for event in self.of(Role.OPERATOR, inside)]

    def named(self, name):
        return [event for event in self.events if event.label.name == name]

    @property
    def steps(self):
        return [int(name.rpartition("#")[2]) for name in self.names(Role.STEP)]


def captures(directory):
    """In the order written. Nothing else may have been left there."""
    paths = sorted(directory.iterdir())
    assert all(path.name.endswith((".pt.trace.json", ".pt.trace.json.gz")) for path in paths)
    return [Capture(path) for path in paths]
