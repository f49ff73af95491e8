"""What differs in two runs' set-up, with what can change the numbers first."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from typing import Any, get_args

from tb_plugin_msinsight.backend.analysis.precision import setup_names as names
from tb_plugin_msinsight.backend.analysis.precision.setup_tensors import (
    data_differences,
    describe,
    weight_differences,
)
from tb_plugin_msinsight.formats.secrets import Redactor
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.setup import Area, Pack, RankSetup, Setting, SetupDifference, Source

Settings = Mapping[str, Setting]

_ORDER: tuple[Area, ...] = ("hyperparameter", "seed", "weights", "data", "random", "env", "pip")
_RATE = {"learning_rate": "lr"}
_WORDS: dict[str, Decimal | str] = {"true": Decimal(1), "false": Decimal(0), "none": "null"}


def compare_packs(a: Pack, b: Pack, *, keep_noise: bool = False) -> list[SetupDifference]:
    """Empty where nothing but noise differs, unless `keep_noise`.

    What several ranks share is listed once, for the first of them.
    """
    ranks = sorted(a.ranks.keys() & b.ranks.keys())
    found: list[SetupDifference] = []
    if a.ranks.keys() != b.ranks.keys():
        left, right = (", ".join(map(str, pack.ranks)) for pack in (a, b))
        found.append(_difference("hyperparameter", "ranks", Setting(left), Setting(right)))
    by_rank = {
        rank: _before_weights(a.ranks[rank], b.ranks[rank], a.writer == b.writer) for rank in ranks
    }
    # Gradients are shared, so one rank's cause moves the weights of all.
    causes = [
        each
        for listed in (found, *by_rank.values())
        for each in listed
        if each.affects_numbers and each.area not in ("env", "pip")
    ]
    sharers: dict[tuple[Area, str], list[SetupDifference]] = {}
    for rank, listed in by_rank.items():
        for each in listed + weight_differences(
            a.ranks[rank].weights, b.ranks[rank].weights, causes
        ):
            sharers.setdefault((each.area, each.key), []).append(replace(each, rank=rank))
    for first, *others in sharers.values():
        if len(others) + 1 == len(ranks):
            found.append(replace(first, rank=None))
        elif others:
            also = ", ".join(str(each.rank) for each in others)
            found.append(replace(first, note=say("Also on ranks {ranks}.", ranks=also)))
        else:
            found.append(first)
    return _ranked(found, keep_noise)


def compare_hparams(
    a: Mapping[str, Any], b: Mapping[str, Any], *, keep_noise: bool = False
) -> list[SetupDifference]:
    """Two runs' hyperparameters, by the same rules."""
    redactor = Redactor(a, b, seal=lambda secret: ("itself", secret))
    found = _compare("hyperparameter", redactor.settings(a), redactor.settings(b))
    return _ranked(list(found), keep_noise)


def hparam_contents(hparams: Mapping[str, Any]) -> list[SetupDifference]:
    """One run's hyperparameters, as the side b of a comparison with nothing."""
    return compare_hparams({}, hparams, keep_noise=True)


def pack_contents(setup: RankSetup) -> list[SetupDifference]:
    """All of one rank, as the side b of a comparison with nothing."""
    found = [
        *_compare("hyperparameter", {}, _merged(setup)),
        *_compare("seed", {}, setup.seeds or {}),
        *_random_differences(RankSetup(random_calls={}), setup, same_writer=True),
        *_compare("env", {}, setup.env or {}),
        *_compare("pip", {}, setup.pip or {}),
    ]
    tensors: dict[Area, Any] = {"weights": setup.weights, "data": setup.data}
    found += [
        replace(_difference(area, name, None, Setting(describe(sketch))), step=step)
        for area, steps in tensors.items()
        for step in (sorted(steps)[:1] if area == "weights" else sorted(steps))
        for name, sketch in steps[step].items()
    ]
    return _ranked(found, keep_noise=True)


def _ranked(found: list[SetupDifference], keep_noise: bool) -> list[SetupDifference]:
    if not keep_noise and all(each.noise for each in found):
        return []
    return sorted(found, key=lambda d: (d.noise, not d.affects_numbers, _ORDER.index(d.area)))


def _before_weights(a: RankSetup, b: RankSetup, same_writer: bool) -> list[SetupDifference]:
    found = _hyperparameter_differences(a, b)
    if a.seeds is not None and b.seeds is not None:
        for each in _compare("seed", a.seeds, b.seeds):
            _add_or_fold(found, each)
    found += data_differences(a.data, b.data)
    found += _random_differences(a, b, same_writer=same_writer)
    if a.env is not None and b.env is not None:
        found += _compare("env", a.env, b.env)
    if a.pip is not None and b.pip is not None:
        found += _compare("pip", a.pip, b.pip)
    return found


def _hyperparameter_differences(a: RankSetup, b: RankSetup) -> list[SetupDifference]:
    """A source that one pack lacks is held against what that pack knows from the others."""
    found: list[SetupDifference] = []
    for source in get_args(Source):
        left, right = a.hyperparameters.get(source), b.hyperparameters.get(source)
        if left is None and right is None:
            continue
        for each in _compare("hyperparameter", left or _merged(a), right or _merged(b)):
            if source == "argv" and _is_parsed(each.key, a) and _is_parsed(each.key, b):
                continue
            if (left and right) or (each.a is not None and each.b is not None):
                _add_or_fold(found, each)
    return found


def _is_parsed(flag: str, setup: RankSetup) -> bool:
    """Then the parsed value counts: a flag that spells out its default changes nothing."""
    return names.canonical("hyperparameter", flag) in setup.hyperparameters.get("argparse", {})


def _merged(setup: RankSetup) -> dict[str, Setting]:
    merged: dict[str, tuple[str, Setting]] = {}
    sources: tuple[Source, ...] = ("argparse", *get_args(Source))
    for source in sources:
        for name, setting in setup.hyperparameters.get(source, {}).items():
            merged.setdefault(names.canonical("hyperparameter", name), (name, setting))
    return dict(merged.values())


def _add_or_fold(found: list[SetupDifference], new: SetupDifference) -> None:
    """One change shows in the script, the arguments and the optimizer; it is listed once."""
    spelling = names.canonical("hyperparameter", new.key)
    for index, old in enumerate(found):
        if names.canonical("hyperparameter", old.key) == spelling:
            return
        follows = new.area == old.area == "seed" or spelling in (
            f"optimizer.{name}" for name in (old.key, _RATE.get(old.key), "learning_rate")
        )
        if follows and _value(old.a) == _value(new.a) and _value(old.b) == _value(new.b):
            earlier = getattr(old.note, "values", {}).get("names")
            also = f"{earlier}, {new.key}" if earlier else new.key
            found[index] = replace(old, note=say("Also seen as {names}.", names=also))
            return
    found.append(new)


def _random_differences(a: RankSetup, b: RankSetup, *, same_writer: bool) -> list[SetupDifference]:
    """By counts: the lines move with every edit. Each writer watches its own set of functions."""
    if a.random_calls is None or b.random_calls is None:
        return []
    left, right = (
        {name: Setting(str(count)) for name, count in calls.items()}
        for calls in (a.random_calls, b.random_calls)
    )
    sites = a.random_sites | b.random_sites
    return [
        replace(each, note=sites.get(each.key, ""))
        for each in _compare("random", left, right)
        if same_writer or (each.a and each.b)
    ]


def _compare(area: Area, a: Settings, b: Settings) -> Iterator[SetupDifference]:
    left, right = ({names.canonical(area, name): name for name in side} for side in (a, b))
    for spelling, name in sorted((left | right).items()):
        old = a[left[spelling]] if spelling in left else None
        new = b[right[spelling]] if spelling in right else None
        if old is None or new is None or not _same(area, old, new):
            yield _difference(area, name, old, new)


def _difference(area: Area, name: str, a: Setting | None, b: Setting | None) -> SetupDifference:
    secret = any(side.secret for side in (a, b) if side)
    return SetupDifference(
        area=names.area_of(area, name),
        key=name,
        a=a.text if a else None,
        b=b.text if b else None,
        affects_numbers=not secret and names.affects_numbers(area, name),
        secret=secret,
        noise=names.is_noise(area, name),
    )


def _same(area: Area, a: Setting, b: Setting) -> bool:
    """Secrets that were sealed in different ways cannot be told apart, and pass as equal."""
    if a.seal and b.seal and a.seal[0] == b.seal[0]:
        return a.seal == b.seal
    return a.text == b.text or (area == "hyperparameter" and _value(a.text) == _value(b.text))


def _value(text: str | None) -> Decimal | str | None:
    """A script's `1e-2` and `True` are a parser's 0.01 and true."""
    if text is None:
        return None
    try:
        number = Decimal(text)
    except InvalidOperation:
        return _WORDS.get(text.lower(), text)
    return number if number.is_finite() else text
