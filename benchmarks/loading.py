"""Loading beside Oxigraph's bulk loader, Virtuoso and rdflib, and how it holds up at size.

python benchmarks/loading.py SCRATCH [small] [fb2m] [tenfold]

Each load is a process of its own, timed from its start until its data is on disk. Virtuoso's time leaves out the
server's start. `fb2m` needs about 8 GB in SCRATCH, and `tenfold` 25 GB.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import synthetic

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import virtuoso

FB2M_TRIPLES = 16_000_000
# A load of a few seconds varies too much to be timed once.
ROUNDS = 5
OXIGRAPH = "import sys, pyoxigraph as ox; s = ox.Store(sys.argv[2]); s.bulk_load(path=sys.argv[1]); s.flush()"
RDFLIB = "import os, sys, rdflib; rdflib.Graph().parse(sys.argv[1]); os._exit(0)"


class Run(NamedTuple):
    seconds: float
    peak_megabytes: float | None
    megabytes: float | None


Loader = Callable[[Path, Path], Run]


def size_of(place: Path) -> float | None:
    files = [place] if place.is_file() else list(place.rglob("*"))
    return sum(file.lstat().st_size for file in files) / 1e6 or None


def command(arguments: list[str | Path], place: Path) -> Run:
    start = time.perf_counter()
    # A small parent, since a child's peak memory counts that of the process it was forked from.
    wrapper = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak_kib = int(subprocess.check_output([sys.executable, "-S", "-c", wrapper, sys.executable, *arguments]))
    return Run(time.perf_counter() - start, peak_kib * 1024 / 1e6, size_of(place))


def with_kbqa(dump: Path, place: Path) -> Run:
    return command(["-m", "kbqa", "load", dump, "--kb", place], place)


def with_oxigraph(dump: Path, place: Path) -> Run:
    return command(["-c", OXIGRAPH, dump, place], place)


def with_rdflib(dump: Path, place: Path) -> Run:
    return command(["-c", RDFLIB, dump], place)


def with_virtuoso(dump: Path, place: Path) -> Run:
    with virtuoso.virtuoso(place, buffers=340_000) as server:
        start = time.perf_counter()
        server.bulk_load([dump])
        return Run(time.perf_counter() - start, None, size_of(place / "virtuoso.db"))


def afresh(loader: Loader, dump: Path) -> Run:
    """A file that was loaded into is kept, and a folder is not."""
    place = dump.with_name(f"{dump.name}.{loader.__name__}")
    place.unlink() if place.is_file() else shutil.rmtree(place, ignore_errors=True)
    os.sync()
    run = loader(dump, place)
    shutil.rmtree(place, ignore_errors=True)
    return run


def compare(dump: Path, loaders: list[Loader], rounds: int = 1) -> Run:
    """Print each loader's median run beside that of the first. The first two take turns for several `rounds`."""
    print(dump.name, flush=True)
    runs: dict[Loader, list[Run]] = {loader: [] for loader in loaders}
    for loader in [*loaders[:2] * rounds, *loaders[2:]]:
        runs[loader].append(afresh(loader, dump))
    medians = [sorted(own, key=lambda run: run.seconds)[len(own) // 2] for own in runs.values()]
    for (loader, own), run in zip(runs.items(), medians, strict=True):
        sizes = (f"{size:,.0f} MB {what}" for size, what in zip(run[1:], ("peak", "on disk"), strict=True) if size)
        ratio = f"{' '.join(f'{each.seconds:.1f}' for each in own)} s ({run.seconds / medians[0].seconds:.2f}x)"
        print(f"  {loader.__name__.removeprefix('with_'):9}", ratio, *sizes, sep="  ", flush=True)
    return medians[0]


def generated(folder: Path, shape: str, count: int, ending: str) -> Path:
    path = folder / f"{shape}-{count}{ending}"
    if not path.exists():
        draft = folder / "draft"
        with draft.open("wb") as file:
            synthetic.write(shape, count, file, turtle=ending == ".ttl")
        draft.rename(path)
    return path


def main(folder: Path, sizes: list[str]) -> None:
    folder.mkdir(exist_ok=True)
    peers = [with_oxigraph, with_virtuoso] if virtuoso.INSTALLED else [with_oxigraph]
    if "small" in sizes:
        compare(generated(folder, "mixed", 2_000_000, ".nt"), [with_kbqa, *peers, with_rdflib], ROUNDS)
        compare(generated(folder, "mixed", 2_000_000, ".ttl"), [with_kbqa, *peers], ROUNDS)
    if "fb2m" in sizes:
        dump = generated(folder, "freebase", FB2M_TRIPLES, ".nt")
        whole = compare(dump, [with_kbqa, *peers])
        # New names for old entities, and new links between them.
        with dump.open() as lines:
            facts = [next(lines).split(" ", 2) for _ in range(100_000)][::100]
        more = folder / "more.nt"
        more.write_text("".join(f"{s} {p} {facts[n - 7][2]}" for n, (s, p, _) in enumerate(facts)))
        kb = shutil.copyfile(dump.with_name(f"{dump.name}.with_kbqa"), folder / "more.db")
        os.sync()
        added = with_kbqa(more, kb)
        print(
            f"  adding 1,000 triples: {added.seconds:.2f} s, {whole.seconds / added.seconds:.0f}x faster than the load"
        )
        kb.unlink()
    if "tenfold" in sizes:
        # As N-Triples the larger file would take 23 GB.
        counts = (FB2M_TRIPLES, 10 * FB2M_TRIPLES)
        once, tenfold = (compare(generated(folder, "freebase", count, ".ttl"), [with_kbqa]) for count in counts)
        print(f"  time per triple at ten times the size: {tenfold.seconds / once.seconds / 10:.2f}x")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["small", "fb2m", "tenfold"])
