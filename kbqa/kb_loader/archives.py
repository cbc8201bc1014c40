"""Compressed files, known by their first bytes."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from typing import Any, BinaryIO

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError)
_READ_BYTES = 1 << 18


class _Streams(io.RawIOBase):
    """Every stream of a bz2 or xz file. `bz2.open` and `lzma.open` stop silently at a damaged later stream."""

    def __init__(self, packed: BinaryIO, decompressor: Callable[[], Any]) -> None:
        self._packed = packed
        self._new_stream = decompressor
        self._stream = decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            packed = b""
            if self._stream.eof:
                # xz allows zeros between streams.
                packed = self._stream.unused_data
                while not (packed := packed.lstrip(b"\0")):
                    if not (packed := self._packed.read(_READ_BYTES)):
                        return 0
                self._stream = self._new_stream()
            elif self._stream.needs_input and not (packed := self._packed.read(_READ_BYTES)):
                raise EOFError("it ends in the middle of a stream")
            if data := self._stream.decompress(packed, len(buffer)):
                buffer[: len(data)] = data
                return len(data)


_UNPACKERS: dict[bytes, Callable[[BinaryIO], Any]] = {
    rb"\x1f\x8b": lambda packed: io.BufferedReader(gzip.open(packed)),  # noqa: SIM115
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": lambda packed: io.BufferedReader(_Streams(packed, bz2.BZ2Decompressor)),
    rb"\xfd7zXZ\0": lambda packed: io.BufferedReader(_Streams(packed, lzma.LZMADecompressor)),
}


def unpacked(raw: io.BufferedReader) -> io.BufferedReader:
    """The content of a gzip, bzip2 or xz file. Any other file is its own content."""
    head = raw.peek()
    return next((unpack(raw) for magic, unpack in _UNPACKERS.items() if re.match(magic, head)), raw)
