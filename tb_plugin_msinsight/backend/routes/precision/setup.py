"""What differs in two packs or two runs' hyperparameters, and what one alone holds."""

from functools import lru_cache

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.precision.setup import (
    compare_hparams,
    compare_packs,
    hparam_contents,
    pack_contents,
)
from tb_plugin_msinsight.backend.routes.http import (
    Handler,
    find_run,
    json_reply,
    number_arg,
    text_arg,
)
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.bundles import StoredBundle
from tb_plugin_msinsight.backend.store.dumps import packs_of
from tb_plugin_msinsight.model import NotFoundError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.setup import Pack, RankSetup


def packs(logs: LogDir, request: Request) -> Response:
    b = _find_pack(logs, request, "b")
    if not request.args.get("a"):
        rank = number_arg(request, "rank", int, low=0)
        rank = rank if rank in b.ranks else min(b.ranks, default=0)
        rows = pack_contents(b.ranks.get(rank or 0, RankSetup()))
        return json_reply({"rows": rows, "ranks": list(b.ranks), "notes": b.notes})
    a = _find_pack(logs, request, "a")
    notes = [
        say("In {side}: {note}", side=side, note=note)
        for side, pack in (("A", a), ("B", b))
        for note in pack.notes
    ]
    if a.writer != b.writer:
        notes.append(say("One pack is msprobe's, so only what both record is compared."))
    return json_reply({"rows": compare_packs(a, b, keep_noise=True), "ranks": [], "notes": notes})


def hparams(logs: LogDir, request: Request) -> Response:
    b = find_run(logs, request, "b").hparams
    if request.args.get("a"):
        rows = compare_hparams(find_run(logs, request, "a").hparams, b, keep_noise=True)
    else:
        rows = hparam_contents(b)
    return json_reply({"rows": rows, "ranks": [], "notes": []})


def _find_pack(logs: LogDir, request: Request, side: str) -> Pack:
    file = text_arg(request, f"{side}_file")
    bundle = packs_of(find_run(logs, request, side)).get(file)
    if bundle is None:
        raise NotFoundError(
            say("The run has no pack {file!r}; api/precision/sources lists the packs.", file=file)
        )
    return _read(bundle)


@lru_cache(maxsize=4)
def _read(bundle: StoredBundle[Pack]) -> Pack:
    return bundle.read()


ROUTES: dict[str, Handler] = {
    "/api/precision/setup/packs": packs,
    "/api/precision/setup/hparams": hparams,
}
