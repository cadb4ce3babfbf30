"""Objects in Cloud Storage, through Google's client."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from auditor.errors import UsageError
from auditor.sources.api import Api


class Buckets:
    def __init__(self, api: Api) -> None:
        self._api = api

    def download(self, url: str, limit: int) -> bytes:
        with self.reaching(url):
            data: bytes = self.blob(url).download_as_bytes(end=limit - 1)
            return data

    def upload(self, url: str, data: bytes) -> None:
        with self.reaching(url):
            self.blob(url).upload_from_string(data, content_type="application/octet-stream")

    def blob(self, url: str) -> Any:
        bucket, _, name = url.removeprefix("gs://").partition("/")
        if not bucket or not name:
            raise UsageError(f"{url}: not of the form gs://BUCKET/NAME")
        return self._client.bucket(bucket).blob(name)

    @contextmanager
    def reaching(self, url: str) -> Iterator[None]:
        """Turn any failure to reach the object into a UsageError."""
        from google.api_core.exceptions import GoogleAPIError
        from google.auth.exceptions import GoogleAuthError

        try:
            yield
        except (GoogleAPIError, GoogleAuthError, OSError, ValueError) as error:
            raise UsageError(f"{url}: {' '.join(str(error).split())}") from None

    @cached_property
    def _client(self) -> Any:
        from google.cloud import storage

        return storage.Client(project=None, **self._api.sdk_options("storage"))
