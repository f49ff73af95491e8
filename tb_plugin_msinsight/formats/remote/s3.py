"""S3 and the stores that speak it, such as OBS and MinIO."""

import errno
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from tb_plugin_msinsight.formats import urls
from tb_plugin_msinsight.formats.remote import errors
from tb_plugin_msinsight.formats.remote.store import Listed, Store, Version
from tb_plugin_msinsight.model.phrases import say

SCHEMES = ("s3", "s3a", "obs")
SETTINGS = ("AWS_", "S3_", "OBS_")
"""How the names begin of the environment variables that a connection depends on."""
TIMEOUTS = {"connect_timeout": 5.0, "read_timeout": 15.0}

_ENDPOINTS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "S3_ENDPOINT")
_OBS_HOST = re.compile(r"://obs\.|\.myhuaweicloud\.", re.IGNORECASE)
_THROTTLED = re.compile("SlowDown|Throttl|RequestTimeout|TooManyRequests")


def options(origin: str, configured: Mapping[str, Any]) -> dict[str, Any]:
    """For s3fs. What is `configured` in fsspec's own way wins."""
    client = dict(configured.get("client_kwargs", {}))
    is_obs = origin.startswith("obs:")
    names = ("OBS_ENDPOINT", *_ENDPOINTS) if is_obs else _ENDPOINTS
    given = [client.pop("endpoint_url", None), configured.get("endpoint_url")]
    endpoint = next(filter(None, [*given, *(os.environ.get(n, "").strip() for n in names)]), None)
    if is_obs and not endpoint:
        raise errors.refusal(
            say("obs:// needs an endpoint"),
            say("set OBS_ENDPOINT, such as https://obs.cn-north-4.myhuaweicloud.com"),
        )
    if endpoint and "://" not in endpoint:
        endpoint = f"{'http' if os.environ.get('S3_USE_HTTPS') == '0' else 'https'}://{endpoint}"
    if os.environ.get("S3_VERIFY_SSL") == "0":
        client.setdefault("verify", False)
    config = {**TIMEOUTS, "max_pool_connections": 32, "retries": {"total_max_attempts": 1}}
    if endpoint and _OBS_HOST.search(endpoint):
        config["s3"] = {"addressing_style": "virtual"}  # OBS refuses a bucket in the path.
    chosen = {
        "endpoint_url": endpoint,
        "client_kwargs": client,
        "config_kwargs": config | dict(configured.get("config_kwargs", {})),
    }
    if login := urls.login(origin):
        chosen["key"], chosen["secret"] = login
    return chosen


class S3Store(Store):
    """Makes the requests itself: a page is retried alone, and a reply tells its version."""

    def listing(self, url: str, *, deep: bool) -> Iterator[Listed]:
        for page, skipped in self._pages(url, {} if deep else {"Delimiter": "/"}):
            for folder in page.get("CommonPrefixes", ()):
                yield folder["Prefix"][skipped:].removesuffix("/"), None
            for item in page.get("Contents", ()):
                name = item["Key"][skipped:]
                if item["Key"].endswith("/"):
                    yield name.removesuffix("/"), None
                else:
                    yield name, Version.of({**item, "size": item["Size"]})

    def head(self, url: str) -> Version | None:
        try:
            if _address(url)["Key"]:
                reply = self._call("head_object", **_address(url))
                return Version.of({**reply, "size": reply["ContentLength"]})
        except FileNotFoundError:
            if not next(self._pages(url, {"MaxKeys": 1}))[0].get("Contents"):
                raise
        return None

    def read(self, url: str, start: int, end: int) -> tuple[bytes, Version]:
        async def get(driver: Any) -> tuple[bytes, Version]:
            span = f"bytes={start}-{end - 1}"
            reply = await driver._call_s3("get_object", Range=span, **_address(url))
            try:
                data = await reply["Body"].read()
            finally:
                reply["Body"].close()
            if whole := reply.get("ContentRange"):
                return data, Version.of({**reply, "size": whole.rpartition("/")[2]})
            return data[start:end], Version.of({**reply, "size": len(data)})

        def ask(driver: Any) -> tuple[bytes, Version] | None:
            from fsspec.asyn import sync

            try:
                return sync(driver.loop, get, driver)  # type: ignore[no-any-return]
            except OSError as error:
                if _answer(error)[0] == 416:  # The object has become shorter.
                    return None
                raise

        return self.request(ask) or (b"", self.version(url))

    def _pages(self, url: str, more: dict[str, Any]) -> Iterator[tuple[Any, int]]:
        """Each with the length of the prefix."""
        bucket, key = _address(url).values()
        prefix = f"{key}/" if key else ""
        while True:
            page = self._call("list_objects_v2", Bucket=bucket, Prefix=prefix, **more)
            yield page, len(prefix)
            if not page.get("IsTruncated"):
                return
            more = more | {"ContinuationToken": page.get("NextContinuationToken")}

    def _call(self, method: str, **arguments: Any) -> Any:
        return self.request(lambda driver: driver.call_s3(method, **arguments))

    def _connect(self) -> Any:
        import s3fs
        from fsspec.config import conf

        driver = s3fs.S3FileSystem(
            **options(self.origin, conf.get("s3", {})), skip_instance_cache=True
        )
        driver.retries = 1
        driver.connect()
        return driver

    def _explain(self, error: Exception) -> OSError | str:
        status, code = _answer(error)
        if code == "NoSuchBucket":
            return errors.refusal(
                say("there is no bucket {name}", name=self.origin.partition("://")[2]),
                say("check its name and the endpoint"),
            )
        if status == 429 or (status >= 500 and status != 501) or _THROTTLED.search(code):
            return f"HTTP {status}" if code.isdecimal() else f"HTTP {status} {code}".strip()
        if status in (401, 403) or "Token" in code:
            return errors.denied(code or f"HTTP {status}")
        if status == 404:
            return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        if type(error).__name__ in ("NoCredentialsError", "PartialCredentialsError"):
            return errors.refusal(
                say("no credentials were found"),
                say(
                    "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or FSSPEC_S3_ANON=true for "
                    "a public bucket"
                ),
            )
        return super()._explain(error)


def _address(url: str) -> dict[str, str]:
    bucket, _, key = url.partition("://")[2].partition("/")
    return {"Bucket": bucket, "Key": key}


def _answer(error: BaseException) -> tuple[int, str]:
    """The store's HTTP status and its own code, which s3fs hides behind an OSError."""
    reply = getattr(error.__cause__ or error, "response", None)
    if not isinstance(reply, dict):
        return 0, ""
    status = reply.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    return status, str(reply.get("Error", {}).get("Code") or "")
