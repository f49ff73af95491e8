"""How a job's data was read and prepared, from its sources to the batch."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

Value = bool | int | float | str | list["Value"] | dict[str, "Value"] | None


@dataclass(frozen=True)
class Operation:
    """A transform or a sampler."""

    name: str
    arguments: Mapping[str, Value] = field(default_factory=dict)
    """In name order."""
    parts: tuple["Operation", ...] = ()
    """The operations that it wraps, as Compose does."""


@dataclass(frozen=True)
class Stage:
    name: str
    """As stored, such as `MnistDataset` or `Batch`."""
    arguments: Mapping[str, Value] = field(default_factory=dict)
    inputs: tuple[int, ...] = ()
    """Positions in `Pipeline.stages`: none for a source, several for Zip and Concat."""
    sampler: Operation | None = None
    transforms: tuple[Operation, ...] = ()


@dataclass(frozen=True)
class Pipeline:
    stages: tuple[Stage, ...]
    """Each after its inputs, a branch at a time. The last one feeds the model."""

    def flatten(self) -> dict[str, Value]:
        """Every argument under a key such as `Batch.batch_size` or `Map.Resize.size`.

        A name that comes again is numbered: `Map#2.input_columns`, `Map.Resize#2.size`. An
        operation's key does not depend on which Map holds it, so it survives added stages.
        `<stage>.sampler` and `<stage>.transforms` hold names.
        """
        flat: dict[str, Value] = {}
        uses: Counter[str] = Counter()

        def add(path: str, arguments: Mapping[str, Value], parts: tuple[Operation, ...]) -> None:
            uses[path] += 1
            prefix = path if uses[path] == 1 else f"{path}#{uses[path]}"
            flat.update({f"{prefix}.{key}": value for key, value in arguments.items()})
            for part in parts:
                add(f"{path}.{part.name}", part.arguments, part.parts)

        for stage in self.stages:
            arguments, parts = dict(stage.arguments), stage.transforms
            if parts:
                arguments["transforms"] = [transform.name for transform in parts]
            if stage.sampler:
                arguments["sampler"] = stage.sampler.name
                parts = (stage.sampler, *parts)
            # `Batch` used to be stored as `BatchDataset`; one key serves both.
            add(stage.name.removesuffix("Dataset" if stage.inputs else ""), arguments, parts)
        return flat
