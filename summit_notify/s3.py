"""Media on S3-compatible storage. Imported only when S3_BUCKET is set, since boto3 is large."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

from conversations.db.pool import without_connection


@contextmanager
def _calling_s3() -> Iterator[None]:
    """Frees the database connection during the call, and raises OSError as the disk storage does."""
    try:
        with without_connection():
            yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        cause = (
            error.response["Error"].get("Code") if isinstance(error, ClientError) else type(error).__name__
        )
        kind = FileNotFoundError if cause in ("NoSuchKey", "404") else OSError
        raise kind(f"The S3 storage failed ({cause}).") from None


class _Download(io.RawIOBase):
    """Streams an object from wherever the reader seeks to."""

    _body: Any = None

    @_calling_s3()
    def __init__(self, s3_object: Any) -> None:
        self._object, self._size, self._position = s3_object, s3_object.content_length, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position != self._position:
            self._close_body()
            self._position = position
        return position

    @_calling_s3()
    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        if self._body is None:
            self._body = self._object.get(Range=f"bytes={self._position}-")["Body"]
        chunk = self._body.read(len(buffer))
        buffer[: len(chunk)] = chunk
        self._position += len(chunk)
        return len(chunk)

    def close(self) -> None:
        self._close_body()
        super().close()

    def _close_body(self) -> None:
        if self._body is not None:
            self._body.close()
            self._body = None


class Storage(S3Storage):
    def get_default_settings(self) -> dict[str, Any]:
        return super().get_default_settings() | {
            "file_overwrite": False,  # When two workers copy one file, the later one deletes its copy.
            "client_config": Config(
                connect_timeout=3,
                read_timeout=20,
                retries={"mode": "standard", "total_max_attempts": 2},
                signature_version="s3v4",
                # Many compatible servers refuse the checksums that boto3 adds by default.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        }

    @cached_property
    def connection(self) -> Any:
        """One for all threads. django-storages would make one for each thread, at several megabytes each."""
        return super().connection

    def _open(self, name: str, mode: str = "rb") -> File:
        """For reading only. django-storages' own file would download the whole object for each range."""
        return File(io.BufferedReader(_Download(self.bucket.Object(name))), name)

    _save = _calling_s3()(S3Storage._save)
    delete = _calling_s3()(S3Storage.delete)
    size = _calling_s3()(S3Storage.size)
    exists = _calling_s3()(S3Storage.exists)
