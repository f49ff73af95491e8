"""How large a graph may be. Weights do not count."""

from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say

MAX_NODES = 500_000
MAX_BYTES = 256 << 20

_ADVICE = say("export or record a part of the model")


def check_nodes(count: int) -> None:
    if count > MAX_NODES:
        raise FormatError(
            say(
                "the graph is beyond the limit of {limit:,} nodes; {advice}",
                limit=MAX_NODES,
                advice=_ADVICE,
            )
        )


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise FormatError(
            say(
                "the graph is beyond the limit of {limit} MiB without weights; {advice}",
                limit=MAX_BYTES >> 20,
                advice=_ADVICE,
            )
        )
