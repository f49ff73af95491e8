"""Quantities as sentences and tables spell them."""

from collections.abc import Iterable


def spell_us(value: float) -> str:
    """A length of time given in microseconds, to three digits: `48 µs`, `1.25 ms`, `3.1 s`."""
    size = abs(value)
    scale, unit = (1e6, "s") if size >= 999_500 else (1e3, "ms") if size >= 999.5 else (1, "µs")
    return f"{float(f'{value / scale:.3g}'):g} {unit}"


def spell_bytes(size: float) -> str:
    """In binary units, as limits and a device's memory are: `512 B`, `1.5 KiB`, `3.0 MiB`."""
    power = next((each for each in (4, 3, 2, 1) if round(size / 1024**each, 3) >= 1), 0)
    return f"{size / 1024**power:,.1f} {' KMGT'[power]}iB" if power else f"{size:.0f} B"


def spell_numbers(numbers: Iterable[int], most: int = 6) -> str:
    """Such as `0-3, 8`."""
    runs: list[list[int]] = []
    for number in sorted(set(numbers)):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    spelled = [str(low) if low == high else f"{low}-{high}" for low, high in runs[:most]]
    return ", ".join(spelled + ["…"] * (len(runs) > most))
