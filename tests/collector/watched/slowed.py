"""A real gloo job on the loopback interface, in which one rank is slowed in each way in turn."""

import multiprocessing
import os
import time

import torch
from harness import notices
from torch import nn, profiler

from tb_plugin_msinsight.collector import watch

SLOWED = {"loader": 1, "forward": 0, "between": 1}
DELAY, STEPS = 0.15, 12
"""At least. On a busy machine the delay is so many times what a step takes without it."""
DELAY_PER_STEP = 3


class Rows(torch.utils.data.Dataset):
    def __init__(self, delay):
        self.delay = delay

    def __len__(self):
        return 4 * STEPS

    def __getitem__(self, index):
        time.sleep(self.delay / 4)
        return torch.full((4,), float(index))


class Net(nn.Module):
    def __init__(self, delay):
        super().__init__()
        # Its buffers make DDP's forward pass wait for the other rank too.
        self.delay, self.layers = delay, nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8))

    def forward(self, x):
        time.sleep(self.delay)
        return self.layers(x)


def _train(logdir, delays):
    model = nn.parallel.DistributedDataParallel(Net(delays["forward"]))
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    traces = profiler.profile(
        schedule=profiler.schedule(wait=1, warmup=1, active=STEPS - 2, repeat=1),
        on_trace_ready=profiler.tensorboard_trace_handler(str(logdir / "trace")),
    )
    run = watch(model, optimizer, logdir / "record", graph=False, every=0, histograms_every=0)
    with traces, run:
        for batch in torch.utils.data.DataLoader(Rows(delays["loader"]), batch_size=4):
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()
            time.sleep(delays["between"])
            traces.step()


def _fitting_delay(logdir):
    began = time.monotonic()
    _train(logdir, dict.fromkeys(SLOWED, 0.0))
    return max(DELAY, DELAY_PER_STEP * (time.monotonic() - began) / STEPS)


def _rank(rank, logdir):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)  # Threads that spin for each other make a busy machine's steps long.
    store = f"file://{logdir}.store"
    torch.distributed.init_process_group("gloo", init_method=store, rank=rank, world_size=2)
    delay = _fitting_delay(logdir / "unslowed")
    for place, slowed in SLOWED.items():
        _train(logdir / place, dict.fromkeys(SLOWED, 0.0) | {place: delay * (rank == slowed)})
    assert not notices


def run_job(logdir, work=_rank):
    fork = multiprocessing.get_context("fork")
    ranks = [fork.Process(target=work, args=(rank, logdir), daemon=True) for rank in range(2)]
    for rank in ranks:
        rank.start()
    for rank in ranks:
        rank.join(300)
    assert [rank.exitcode for rank in ranks] == [0, 0]
