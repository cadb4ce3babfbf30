"""Reading and writing the user's files, on disk or at `gs://bucket/name`."""

import os
import re
import tempfile
from pathlib import Path
from typing import Protocol

from auditor.errors import UsageError

MEGABYTE = 2**20


class Buckets(Protocol):
    def download(self, url: str, limit: int) -> bytes: ...
    def upload(self, url: str, data: bytes) -> None: ...


def is_remote(location: str) -> bool:
    return location.startswith("gs://")


def bucket_and_name(url: str) -> tuple[str, str]:
    match = re.fullmatch(r"gs://([\w.-]+)/(.*[^/])", url)
    if not match:
        raise UsageError(f"{url}: not of the form gs://BUCKET/NAME")
    return match[1], match[2]


class Files:
    def __init__(self, buckets: Buckets) -> None:
        self._buckets = buckets

    def read(self, location: str, megabytes: int) -> bytes:
        limit = megabytes * MEGABYTE
        data = self._buckets.download(location, limit + 1) if is_remote(location) else _read(Path(location), limit)
        if data is None or len(data) > limit:
            raise UsageError(f"{location}: larger than the limit of {megabytes:,} MB")
        return data

    def require_writable(self, location: str) -> None:
        """Refuse now what would otherwise fail only after the work is done."""
        if is_remote(location):
            return
        path = Path(location)
        if path.is_dir():
            raise UsageError(f"{location}: cannot write: it is a folder")
        if not path.exists() and not os.access(path.resolve().parent, os.W_OK):
            raise UsageError(f"{location}: cannot write: its folder is missing or read-only")

    def write(self, location: str, data: bytes, *, private: bool = False) -> None:
        if is_remote(location):
            return self._buckets.upload(location, data)
        try:
            return write_atomically(Path(location), data, private=private)
        except OSError as error:
            raise UsageError(f"{location}: cannot write: {error.strerror}") from None


def _read(path: Path, limit: int) -> bytes | None:
    try:
        size = path.stat().st_size
        if size > limit:
            return None
        with path.open("rb") as file:
            return file.read() if size else file.read(limit + 1)  # a pipe has no size
    except OSError as error:
        raise UsageError(f"{path}: cannot read: {error.strerror}") from None


def write_atomically(path: Path, data: bytes, *, private: bool) -> None:
    """Replace the file whole or not at all. A private file is readable by its owner alone."""
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        path.write_bytes(data)
        return
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".privatepath-") as folder:
        draft = Path(folder, path.name)
        mode = 0o600 if private else path.stat().st_mode & 0o777 if path.exists() else 0o666
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
