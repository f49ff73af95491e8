"""Which process is recording."""

import os
import re
import sys

RANK_VARIABLES = ("RANK", "RANK_ID", "MS_NODE_ID", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID")
_SIZE_VARIABLES = ("WORLD_SIZE", "RANK_SIZE", "MS_WORKER_NUM", "OMPI_COMM_WORLD_SIZE")


def rank() -> int:
    """As torch.distributed or the job's launcher gives it; 0 in a job of one process."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return int(distributed.get_rank())
    stated = (os.environ.get(name, "") for name in RANK_VARIABLES)
    return next((int(text) for text in stated if text.isdecimal()), 0)


def world_size() -> int | None:
    """How many ranks the job has, where that is stated."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return int(distributed.get_world_size())
    stated = (os.environ.get(name, "") for name in _SIZE_VARIABLES)
    return next((int(text) for text in stated if text.isdecimal()), None)


def host_and_process() -> str:
    """For file names, where it keeps them apart from those of the frameworks' own writers."""
    host = os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME", "")
    return f"{re.sub(r'[^A-Za-z0-9.-]', '-', host) or 'host'}.{os.getpid()}"
