"""Two runs of the network of `nets.write_mlp` that part in `act`, from their second step."""

from tests.support.dump_files import layers, write_dump
from tests.support.nets import write_mlp

NAMES = ("fc1", "act", "fc2")
ORIGIN = "Module.act.Linear.forward.0"


def write_parted(root):
    for step, wrong_from in enumerate((None, 1)):
        write_dump(root / "job" / "good", layers(NAMES), f"step{step}/rank0")
        write_dump(root / "job" / "bad", layers(NAMES, wrong_from), f"step{step}/rank0")
    write_dump(root / "other", layers(("p", "q", "r", "s", "t", "u", "v")))
    write_mlp(root / "model")
    return root
