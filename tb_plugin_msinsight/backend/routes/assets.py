"""The page's own files, from the bundle that is built into the package."""

from pathlib import Path

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.routes.http import SAFE_HEADERS, Handler
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.model import NotFoundError

_BUNDLE = Path(__file__).parents[2] / "static"
_TYPES = {".js": "text/javascript", ".css": "text/css", ".txt": "text/plain"}


def asset(_logs: LogDir, request: Request) -> Response:
    name = request.path.rpartition("/")[2]
    files = {path.name: path for path in _BUNDLE.glob("*") if path.suffix in _TYPES}
    if name not in files:
        raise NotFoundError(
            f"Insight's page has no file {name!r}. In a checkout, build it with `npm run build`."
        )
    path = files[name]
    response = Response(path.read_bytes(), headers=SAFE_HEADERS, mimetype=_TYPES[path.suffix])
    response.add_etag()
    return response.make_conditional(request)


ROUTES: dict[str, Handler] = {"/index.js": asset, "/index.css": asset, "/static/*": asset}
