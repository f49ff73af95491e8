"""Summaries for `FileWriter.add_summary`. They read like TensorBoard's, but need no protobuf."""

from dataclasses import dataclass
from typing import Any

from tb_plugin_msinsight.collector.tfevents.histograms import count_values
from tb_plugin_msinsight.collector.values import as_array, as_float, as_tag
from tb_plugin_msinsight.formats.tfevents import wire


@dataclass(slots=True)
class Value:
    tag: str
    simple_value: float = 0.0
    histo: wire.Histo | None = None

    def WhichOneof(self, group: str) -> str:  # noqa: N802 - protobuf's name
        return "simple_value" if self.histo is None else "histo"

    def HasField(self, name: str) -> bool:  # noqa: N802
        return name == self.WhichOneof("value")

    def SerializeToString(self) -> bytes:  # noqa: N802
        if self.histo is None:
            return wire.SCALARS.value(self.tag, self.simple_value)
        return wire.histogram_value(self.tag, self.histo)


@dataclass(slots=True)
class Summary:
    value: list[Value]

    def SerializeToString(self) -> bytes:  # noqa: N802
        return wire.summary(*[value.SerializeToString() for value in self.value])


def scalar(name: str, scalar: Any, collections: object = None) -> Summary:
    """One number. `collections` meant something to TensorFlow 1 alone."""
    if type(scalar) is not float:
        scalar = as_float(scalar, f"The scalar {name!r}")
    return Summary([Value(as_tag(name, "The name"), scalar)])


def histogram(
    name: str, values: Any, bins: Any = None, max_bins: Any = None, collections: object = None
) -> Summary:
    """The distribution of any array. NaN and infinities are counted apart."""
    array = as_array(values, f"The histogram {name!r}")
    histo = count_values(array, "tensorflow" if bins is None else bins, max_bins)
    return Summary([Value(as_tag(name, "The name"), histo=histo)])
