"""Lets two packs tell that a secret differs, though neither holds a way to find it.

A plain hash of a weak password can be looked up. These digests are keyed, with a random key that
stays in the user's data directory and never enters a pack.
"""

import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

_KEY_BYTES = 32


def seal(secret: str) -> tuple[str, str] | None:
    """The key's name and the digest; None where no key can be kept."""
    try:
        key = _key()
    except OSError:
        return None
    if len(key) != _KEY_BYTES:
        return None
    return _digest(key, "name"), _digest(key, f"secret {secret}")


def _digest(key: bytes, text: str) -> str:
    return hmac.new(key, text.encode(errors="backslashreplace"), "sha256").hexdigest()[:16]


def _key() -> bytes:
    home = Path(os.environ.get("MSINSIGHT_DATA_DIR") or platformdirs.user_data_dir("msinsight"))
    path = home / "pack.key"
    if not path.exists():
        home.mkdir(parents=True, exist_ok=True)
        # Only its owner can read it, and of ranks that start together the first one wins.
        with tempfile.NamedTemporaryFile(dir=home, buffering=0) as fresh, suppress(FileExistsError):
            fresh.write(secrets.token_bytes(_KEY_BYTES))
            os.link(fresh.name, path)
    return path.read_bytes()
