"""Rules about operators and kernels."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from tb_plugin_msinsight.backend.analysis.steps.findings import remedies
from tb_plugin_msinsight.backend.analysis.steps.findings.case import Case
from tb_plugin_msinsight.backend.analysis.steps.operators import leading, top_operators
from tb_plugin_msinsight.backend.analysis.steps.statistics import step_statistics
from tb_plugin_msinsight.model.finding import Finding, Severity
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import OperatorTotal, Profile
from tb_plugin_msinsight.model.units import spell_us

DATA_QUEUE_TYPE = "GetNext"
"""With data sinking, the device waits for a batch in this operator."""

_CONVERSION = re.compile(r"(?:^|_)(?:TransData|Cast|TransposeD?)\d*(?:$|_)|nchwToNhwc|nhwcToNchw")
_HOST_CONVERSION = "aten::_to_copy"
_SLOW_CONVERSION_US = 100
_ARITHMETIC = re.compile(
    r"conv|mat_?mul|gemm|mm\b|linear|dense|attention|fmha|flash|lstm|gru|rnn|cutlass|cudnn|xmma"
    r"|[dw]grad|^Cijk|^nvjet",
    re.IGNORECASE,
)
"""What a network is meant to spend its time on."""
_SLOW_AI_CPU_US = 20
_NAME_LENGTH = 60
_FUNCTOR = re.compile(r"\b\w*(?:[Ff]unctor|_kernel_(?:impl|cuda)|_kernel\b|Ops\b)\w*")
_WRAPPER = re.compile(r"gpu_\w*kernel|[AB]?UnaryFunctor|BinaryFunctor")


@dataclass(frozen=True)
class _Selection:
    """Some of one rank's operators."""

    rank: int
    profile: Profile
    operators: list[OperatorTotal]
    time_us: float
    share: float
    """Of all operators' time."""

    @property
    def names(self) -> str:
        times: dict[str, float] = defaultdict(float)
        for operator in self.operators:
            times[operator.type] += operator.self_us
        return ", ".join(map(short_name, sorted(times, key=lambda name: -times[name])[:3]))

    def finding(self, case: Case, kind: str, message: str, remedy: str) -> Finding:
        saving = per_step(self.profile, self.time_us)
        timed = case.timed.get(self.rank)
        of_step = saving / timed.step_us if saving and timed else self.share
        severity: Severity = "warning" if of_step >= 0.1 else "note"
        evidence: dict[str, float | str | None] = {
            "saving_us": saving,
            "total_us": self.time_us,
            "share": self.share,
            "calls": sum(operator.calls for operator in self.operators),
            "operators": self.names,
        }
        return case.finding(
            kind, severity, message, remedy, evidence, view="operators", shown_rank=self.rank
        )


def per_step(profile: Profile, operator_us: float) -> float | None:
    if profile.operators_per_step:
        return operator_us
    if not profile.steps or profile.steps.estimated:
        return None
    return operator_us / max(int((~step_statistics(profile.steps).stubs).sum()), 1)


def short_name(name: str) -> str:
    """Without template arguments, but for the one that says what a generic kernel computes."""
    head, _, arguments = name.removeprefix("void ").partition("<")
    name = head.replace("(anonymous namespace)::", "") or name
    if name.startswith("at::native::"):
        functors = (each for each in _FUNCTOR.findall(arguments) if not _WRAPPER.match(each))
        if functor := next(functors, None):
            name = f"{name.removeprefix('at::native::')}<{functor}>"
    return name if len(name) <= _NAME_LENGTH else f"{name[: _NAME_LENGTH - 1]}…"


def ai_cpu_ops(case: Case) -> Finding | None:
    found = _select(
        case, lambda op: op.self_us if op.core == "AI_CPU" and op.type != DATA_QUEUE_TYPE else 0
    )
    if found is None:
        return None
    longest = max(op.longest_us or op.total_us / (op.calls or 1) for op in found.operators)
    if longest < _SLOW_AI_CPU_US:
        return None
    message = say(
        "Operators on the slow AI CPU ({names}) take {share} of the operators' time, up to "
        "{longest} a call.",
        names=found.names,
        share=f"{found.share:.1%}",
        longest=spell_us(longest),
    )
    remedy = say(
        "The AI Core lacks these operators or their data type. Give them float16, float32 or "
        "int32 instead of 64-bit inputs, or use an equivalent operator."
    )
    return found.finding(case, "ai_cpu_ops", message, remedy)


def conversions(case: Case) -> Finding | None:
    found = _select(case, _converting_us)
    if found is None or found.share < 0.1:
        return None
    message = say(
        "Converting layouts and data types ({names}) takes {share} of the operators' time.",
        names=found.names,
        share=f"{found.share:.0%}",
    )
    return found.finding(case, "conversions", message, remedies.for_conversions(found.profile))


def _converting_us(operator: OperatorTotal) -> float:
    if operator.type == _HOST_CONVERSION:
        # Its callee does the copying. It also wraps every Python number, which converts nothing.
        copying = operator.total_us - operator.self_us
        return copying if copying >= _SLOW_CONVERSION_US * operator.calls else 0
    return operator.self_us if _CONVERSION.search(operator.type) else 0


def dominant_kernels(case: Case) -> Finding | None:
    """Matrix products and convolutions lead in any healthy network, so they need more to count."""
    rank, profile = next(((r, p) for r, p in case.job.ranks.items() if p.operators), (0, Profile()))
    whole = sum(operator.self_us for operator in leading(profile.operators))
    top = top_operators(profile, 3)
    if len(top) < 3 or not whole > 0:
        return None
    top = [op for op in top if op.type != DATA_QUEUE_TYPE and op.self_us >= 0.15 * whole]
    chosen = [op for op in top if not _ARITHMETIC.search(op.type)]
    if sum(op.self_us for op in chosen) < 0.4 * whole:
        chosen = [op for op in top if op.self_us >= 2 / 3 * whole]
    if not chosen:
        return None
    found = _Selection(rank, profile, chosen, time := sum(o.self_us for o in chosen), time / whole)
    return case.finding(
        "dominant_kernels",
        "note",
        say(
            "{share} of the operators' time goes to {names}.",
            share=f"{found.share:.0%}",
            names=found.names,
        ),
        say(
            "Tuning other operators will gain little. Group these by shape, and try mixed "
            "precision, sizes that are multiples of 16, or a fused or sparse equivalent."
        ),
        {"total_us": found.time_us, "share": found.share, "operators": found.names},
        view="operators",
        shown_rank=rank,
    )


def _select(case: Case, spent: Callable[[OperatorTotal], float]) -> _Selection | None:
    """The operators that have `spent` time, on the rank where its share is largest."""
    found = []
    for rank, profile in case.job.ranks.items():
        operators = leading(profile.operators)
        chosen = [replace(each, self_us=time) for each in operators if (time := spent(each))]
        if (time := sum(operator.self_us for operator in chosen)) > 0:
            whole = sum(operator.self_us for operator in operators)
            found.append(_Selection(rank, profile, chosen, time, time / whole))
    return max(found, key=lambda selection: selection.share, default=None)
