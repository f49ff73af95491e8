"""The models and data that the findings are measured on. The two sets share none."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

_SAMPLES = 20_000


class Task(NamedTuple):
    data: Callable[[], tuple[Tensor, Tensor]]
    """Inputs, and classes or real targets."""
    stem: Callable[[], nn.Module]
    layer: Callable[[], nn.Module]
    head: Callable[[], nn.Module]
    optimizer: str
    rate: float


class Net(nn.Module):  # type: ignore[misc]
    def __init__(self, task: Task, depth: int, *, residual: bool, saturating: bool) -> None:
        super().__init__()
        self.stem = task.stem()
        self.layers = nn.ModuleList(task.layer() for _ in range(depth))
        self.head = task.head()
        self.residual = residual
        self.activation = torch.sigmoid if saturating else torch.relu
        self.after: Callable[[int, Tensor], Tensor] = lambda _, x: x
        """Is given each layer's number and output."""

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        for number, layer in enumerate(self.layers):
            made = self.activation(self.after(number, layer(x)))
            x = x + made if self.residual else made
        output: Tensor = self.head(x)
        return output


def _blobs() -> tuple[Tensor, Tensor]:
    labels = torch.randint(6, (_SAMPLES,))
    return 0.7 * torch.randn(6, 16)[labels] + torch.randn(_SAMPLES, 16), labels


def _waves() -> tuple[Tensor, Tensor]:
    x = torch.randn(_SAMPLES, 8)
    return x, 1.5 * torch.sin(x @ torch.randn(8, 2) / 3) + 0.35 * torch.randn(_SAMPLES, 2)


def _tones() -> tuple[Tensor, Tensor]:
    labels = torch.randint(4, (_SAMPLES,))
    angles = (0.4 + 0.7 * labels[:, None]) * torch.arange(12) + 6.3 * torch.rand(_SAMPLES, 1)
    return (1.5 * angles.sin() + 0.8 * torch.randn(_SAMPLES, 12))[:, None], labels


def _denoising() -> tuple[Tensor, Tensor]:
    clean = torch.randn(_SAMPLES, 4) @ torch.randn(4, 20)
    return (clean + torch.randn_like(clean)) / 2, clean + 1.2 * torch.randn_like(clean)


SETS: dict[str, dict[str, Task]] = {
    "tune": {
        "blobs": Task(
            _blobs,
            lambda: nn.Linear(16, 32),
            lambda: nn.Linear(32, 32),
            lambda: nn.Linear(32, 6),
            "SGD",
            0.03,
        ),
        "waves": Task(
            _waves,
            lambda: nn.Linear(8, 48),
            lambda: nn.Linear(48, 48),
            lambda: nn.Linear(48, 2),
            "Adam",
            0.003,
        ),
    },
    "report": {
        "denoising": Task(
            _denoising,
            lambda: nn.Sequential(nn.Linear(20, 40), nn.LayerNorm(40), nn.GELU()),
            lambda: nn.Linear(40, 40),
            lambda: nn.Linear(40, 20),
            "RMSprop",
            0.002,
        ),
        "tones": Task(
            _tones,
            lambda: nn.Conv1d(1, 12, 5),
            lambda: nn.Conv1d(12, 12, 3, padding=1),
            lambda: nn.Sequential(nn.Flatten(), nn.Linear(96, 4)),
            "AdamW",
            0.004,
        ),
    },
}
