"""The W3C RDF 1.1 syntax suites, through `kbqa.load` and `KB.export`.

python benchmarks/w3c.py w3c-rdf11-tests.tar.gz

The archive holds the folders of `rdf/rdf11` in w3c/rdf-tests.
"""

import sys
import tarfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyoxigraph as ox

import kbqa
from kbqa.errors import InputError

SUITES = {
    "rdf-n-triples": "ntriples",
    "rdf-n-quads": "nquads",
    "rdf-turtle": "turtle",
    "rdf-trig": "trig",
    "rdf-xml": "rdfxml",
}
_BASE = "https://w3c.github.io/rdf-tests/rdf/rdf11/"
_TESTS = """
PREFIX mf: <http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
SELECT ?kind ?action ?result {
    [] mf:entries/rdf:rest*/rdf:first ?test . ?test a ?kind ; mf:action ?action . OPTIONAL { ?test mf:result ?result }
} ORDER BY ?action
"""
PASSED, WITHOUT_NAMES = "passed", "the same triples, without their graph names"


def canonical(quads: Iterable[ox.Quad]) -> set[ox.Quad]:
    """The triples, with blank nodes named so that isomorphic graphs are equal."""
    graph = ox.Dataset(ox.Quad(*quad.triple) for quad in quads)
    graph.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return set(graph)


def outcome(action: Path, result: Path | None, format: str, base: str, *, valid: bool) -> str:
    with TemporaryDirectory() as folder:
        exported = Path(folder, "exported.nt")
        try:
            with kbqa.load(action, Path(folder, "kb.db"), format=format, base=base) as kb:
                kb.export(exported, format="ntriples")
        except InputError as error:
            return f"refused: {error}" if valid else PASSED
        if not valid:
            return "loaded, though it is invalid"
        # A syntax test comes with no graph, so pyoxigraph's reading of it stands in.
        expected = list(ox.parse(path=result or action, base_iri=base))
        if canonical(ox.parse(path=exported)) != canonical(expected):
            return "another graph"
    named = any(not isinstance(quad.graph_name, ox.DefaultGraph) for quad in expected)
    return WITHOUT_NAMES if result and named else PASSED


def outcomes(manifest: Path, format: str) -> Iterator[tuple[str, str]]:
    base, tests = f"{_BASE}{manifest.parent.name}/", ox.Store()
    tests.load(path=manifest, base_iri=base)
    for kind, action, result in tests.query(_TESTS):
        name = action.value.removeprefix(base)
        expected = result and manifest.parent / result.value.removeprefix(base)
        yield name, outcome(manifest.parent / name, expected, format, action.value, valid="Negative" not in kind.value)


def main(archive: str) -> None:
    with TemporaryDirectory() as folder, tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
        for suite, format in SUITES.items():
            found = list(outcomes(next(Path(folder).rglob(f"{suite}/manifest.ttl")), format))
            counts = Counter(result for _, result in found)
            print(f"{format}: {counts[PASSED]} of {len(found)} passed; {counts[WITHOUT_NAMES]} gave {WITHOUT_NAMES}")
            for name, result in found:
                if result not in (PASSED, WITHOUT_NAMES):
                    print(f"  {name}: {result}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
