"""URLs of remote logs, and the credentials in them, which no message or file may show."""

import json
import os
import re
from urllib.parse import unquote

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
# A secret key may hold a slash, so credentials reach past slashes. What follows a host's colon
# may be its port instead, but a bucket has none.
_PARTS = re.compile(
    r"(?P<scheme>(?P<bucket>s3a?|obs|gc?s)|[^:]+)://"
    r"(?:(?P<login>[^/:@]*:(?(bucket)|(?!\d+/))[^@]*(?:@[^/]*)?)@)?(?P<rest>.*)",
    re.DOTALL | re.IGNORECASE,
)
_LOGINS = "MSINSIGHT_URL_LOGINS"
"""They are kept in the environment, which is how they reach our worker processes."""


def is_remote(path: str) -> bool:
    return "://" in path and _URL.match(path) is not None


def settle(path: str) -> str:
    """The one spelling of a URL, which is safe to show. `file://` gives a path; a path stays."""
    parts = _PARTS.fullmatch(path) if is_remote(path) else None
    if parts is None:
        return path
    scheme, rest = parts["scheme"].lower(), parts["rest"]
    if scheme == "file":
        from urllib.request import url2pathname

        return url2pathname(path[len("file://") :].removeprefix("localhost"))
    url = f"{scheme}://{re.sub('/+', '/', rest).rstrip('/') or rest[:1]}"
    if parts["login"]:
        os.environ[_LOGINS] = json.dumps(_logins() | {origin(url): parts["login"]})
    return url


def without_login(text: str) -> str:
    """For any argument of a command: only a URL with credentials changes, also after `--flag=`."""
    flag, equals, value = text.partition("=") if text.startswith("--") else ("", "", text)
    parts = _PARTS.fullmatch(value) if is_remote(value) else None
    return f"{flag}{equals}{settle(value)}" if parts and parts["login"] else text


def origin(url: str) -> str:
    """The scheme with the bucket or host."""
    scheme, _, rest = url.partition("://")
    return f"{scheme}://{rest.partition('/')[0]}"


def login(url: str) -> tuple[str, str] | None:
    """The name and the secret that `settle` took out of a URL of this origin."""
    name, colon, secret = _logins().get(origin(url), "").partition(":")
    return (unquote(name), unquote(secret)) if colon else None


def with_login(url: str) -> str:
    """As the user gave it, for a driver that reads credentials from the URL."""
    given = _logins().get(origin(url))
    return url.replace("://", f"://{given}@", 1) if given else url


def _logins() -> dict[str, str]:
    return dict(json.loads(os.environ.get(_LOGINS) or "{}"))
