"""TensorBoard event files, through TensorBoard's own reader. Those of one folder are one run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any

from truedigits.config.source import Request
from truedigits.errors import InputError, refusal
from truedigits.readers.natural import natural_key
from truedigits.readers.opening import Head, Opener, damaged
from truedigits.readers.sheet import RawFile, ReaderOutput
from truedigits.readers.tools import LoggedValue, curve, file_name

TOGETHER = True

_KIND = "TensorBoard"
# DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64 and DT_HALF
_NUMERIC_TYPES = (1, 2, 3, 9, 19)


def recognises(path: str, head: Head) -> bool:
    is_marked = head.raw[4:8] == bytes(4) and b"brain.Event:" in head.raw[:64]
    return is_marked or "tfevents" in file_name(path)


def read(files: Sequence[RawFile], request: Request, opener: Opener) -> Iterator[ReaderOutput]:
    runs: dict[object, list[RawFile]] = {}
    # A name starts with the time of writing.
    for file in sorted(files, key=lambda file: natural_key(file.path)):
        runs.setdefault((PurePosixPath(file.path).parent, *file.keys.items()), []).append(file)
    for parts in runs.values():
        logged = []
        for file in parts:
            try:
                logged += _scalars(file.path, opener)
            except InputError as error:
                yield from error.problems
        yield from curve(parts[-1], request, logged)


def _scalars(path: str, opener: Opener) -> list[LoggedValue]:
    """TensorBoard's loaders stop in silence at a damaged record, so this uses the layer below."""
    try:
        import google_crc32c
        from google.protobuf.message import DecodeError
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.compat.tensorflow_stub import errors, pywrap_tensorflow
    except ImportError:
        message = "reading an event file needs TensorBoard."
        raise refusal(message, "Install `truedigits[tensorboard]`.", file=path) from None
    # Its own checksum is pure Python, and would take minutes over a log with images.
    pywrap_tensorflow.crc32c = google_crc32c.value
    data = opener.data(path)
    reader = pywrap_tensorflow.PyRecordReader_New(str(opener.root / path))
    reader.file_handle = stream = BytesIO(data)  # It cannot unzip.
    logged = []
    while (offset := stream.tell()) < len(data):
        try:
            reader.GetNext()
            event = Event.FromString(reader.record())
            logged += [
                LoggedValue(0, value.tag, event.step, number)
                for value in event.summary.value
                if (number := _number(value)) is not None
            ]
        except errors.DataLossError as error:
            record = f"the record at byte {offset:,}"
            is_cut = "has truncated record" in error.message
            cause = f"it ends inside {record}" if is_cut else f"{record} fails its checksum"
            raise damaged(path, _KIND, cause) from None
        except (DecodeError, OverflowError, ValueError):
            raise damaged(path, _KIND, f"the record at byte {offset:,} is no event") from None
    return logged


def _number(value: Any) -> float | None:
    """A scalar's value. TensorFlow 2 and Keras write it as a tensor of rank 0."""
    if value.HasField("simple_value"):
        return float(value.simple_value)
    if value.tensor.dtype not in _NUMERIC_TYPES or value.tensor.tensor_shape.ByteSize():
        return None
    from tensorboard.util.tensor_util import make_ndarray

    return float(make_ndarray(value.tensor))
