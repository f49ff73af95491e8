"""How large a graph may be. Weights do not count."""

from tb_plugin_msinsight.model import FormatError

MAX_NODES = 500_000
MAX_BYTES = 256 << 20

_ADVICE = "export or record a part of the model"


def check_nodes(count: int) -> None:
    if count > MAX_NODES:
        raise FormatError(f"the graph is beyond the limit of {MAX_NODES:,} nodes; {_ADVICE}")


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise FormatError(
            f"the graph is beyond the limit of {MAX_BYTES >> 20} MiB without weights; {_ADVICE}"
        )
