"""A worker process: it opens the KB, then runs the jobs that arrive on standard input until that closes."""

import gc
import logging
import os
import pickle
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO

import kbqa
from kbqa.serve.refusals import Refusal, guarded, log

LENGTH = struct.Struct("!Q")


def framed(message: Any) -> bytes:
    data = pickle.dumps(message)
    return LENGTH.pack(len(data)) + data


def _messages(stream: BinaryIO) -> Iterator[Any]:
    while head := stream.read(LENGTH.size):
        yield pickle.loads(stream.read(*LENGTH.unpack(head)))


def _outcomes(messages: Iterator[Any]) -> Iterator[Any]:
    for address, model, in_background in messages:
        if in_background and hasattr(os, "nice"):
            os.nice(10)
        try:
            kb = kbqa.open(address, model)
            if not in_background:
                kb.ask("what is it?")
        except kbqa.KbqaError as error:
            log.error("%s", error)
            return
        # What has been built so far lives as long as the process, and need not be searched for garbage again.
        gc.freeze()
        yield None
        for job, arguments in messages:
            try:
                yield guarded(kb, partial(job, kb, *arguments))
            except Refusal as refusal:
                yield refusal
            except Exception:
                log.exception("%s failed", job.__name__)
                yield Refusal(500, "The server failed. Its log says why.")


def main() -> None:
    logging.basicConfig(format="%(levelname)s: %(message)s")
    # A library that prints must not write into the replies.
    replies = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with suppress(BrokenPipeError), os.fdopen(replies, "wb") as stream:
        for outcome in _outcomes(_messages(sys.stdin.buffer)):
            stream.write(framed(outcome))
            stream.flush()
