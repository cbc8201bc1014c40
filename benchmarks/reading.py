"""The readers alone, without the store: processor time a row, and peak memory.

python benchmarks/reading.py ntriples mixed.nt
"""

import resource
import sys
import time
from pathlib import Path

from kbqa.kb_loader.delimited import read_delimited, read_freebase
from kbqa.kb_loader.names_file import read_names
from kbqa.kb_loader.rdf import read_rdf
from kbqa.kb_loader.source import Source
from kbqa.store.batches import Triples

READERS = {"triples": read_delimited, "fb2m": read_freebase, "names": read_names}


def main(format: str, path: str) -> None:
    seconds = []
    for _ in range(3):
        source, start = Source(Path(path), "http://example.org/"), time.process_time()
        batches = READERS[format](source) if format in READERS else read_rdf(source, format)
        rows = sum(batch.frame.height for batch in batches if isinstance(batch, Triples) or format == "names")
        seconds.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{path}: {rows:,} rows, {min(seconds) / rows * 1e6:.2f} microseconds each (best of 3), {peak} MB at most")


if __name__ == "__main__":
    main(*sys.argv[1:])
