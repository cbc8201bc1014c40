import bz2
import gzip
import lzma

import pytest

from kbqa.errors import InputError
from kbqa.kb_loader import source as source_module
from kbqa.kb_loader.delimited import is_triples, read_delimited
from kbqa.kb_loader.names_file import read_names
from kbqa.kb_loader.rdf import read_rdf
from kbqa.kb_loader.skipped import Skipped
from kbqa.kb_loader.source import Source
from kbqa.store.batches import Triples

EX = "http://example.org/"
LINE = f"<{EX}a> <{EX}p> <{EX}b> .".encode()


def source_of(folder, content, name="data", **options):
    (folder / name).write_bytes(content)
    return Source(folder / name, EX, **options)


def read_ntriples(source):
    return read_rdf(source, "ntriples")


def rows(batches):
    return [row for batch in batches for row in batch.frame.rows()]


def read_facts(source):
    return (batch for batch in read_delimited(source) if isinstance(batch, Triples))


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize(
    ("read", "good", "bad"),
    [
        (read_ntriples, LINE, b'<a:s> <a:p> "open .'),
        (read_ntriples, LINE, b'<a:s> <a:p> "caf\xe9" .'),
        (read_ntriples, LINE, b"<a:s> <a:p> <a:o> . junk"),
        (read_ntriples, LINE, b"<a:s> <a:p> <<( <a:s> <a:p> <a:o> )>> ."),
        (read_facts, b"a|p|b", b"a|p"),
        (read_facts, b"/m/01\t/a/b\t/m/02", b"/m/01\t/a/b\t/m/03 Malta Gozo"),
        (read_names, b"/m/01\tAl", b"/m/02 Bo"),
    ],
)
def test_exactly_the_invalid_lines_are_skipped(tmp_path, monkeypatch, read, good, bad, newline):
    monkeypatch.setattr(source_module, "BLOCK_BYTES", 30)
    with Skipped(tmp_path / "skipped.txt") as skipped:
        content = newline.join([good, bad, good, b"", bad, good])
        found = rows(read(source_of(tmp_path, content, skipped=skipped, shown_as="input")))
    assert found == rows(read(source_of(tmp_path, good))) * 3
    written = skipped.path.read_bytes().splitlines()
    assert (skipped.count, written[1::2]) == (2, [bad, bad])
    assert [comment.partition(b":")[0] for comment in written[::2]] == [b"# input, line 2", b"# input, line 5"]


def test_skipped_lines_overwrite_nothing(tmp_path):
    (tmp_path / "skipped.txt").write_text("mine")
    with Skipped(tmp_path / "skipped.txt") as skipped:
        skipped.add("here", "bad", "text")
    with Skipped(tmp_path / "unused.txt"):
        pass
    texts = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert texts == {"skipped.txt": "mine", "skipped-2.txt": "# here: bad\ntext\n"}


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_needs_no_extension(tmp_path, pack):
    assert rows(read_ntriples(source_of(tmp_path, pack(LINE)))) == [(EX + "a", EX + "p", EX + "b", None)]


@pytest.mark.parametrize("name", ["data.nt", "data.nt.gz"])
def test_a_web_page_is_not_skipped(tmp_path, name):
    page = source_of(tmp_path, b"\n<!DOCTYPE html>\n<p>404</p>", name, skipped=Skipped(tmp_path / "skipped.txt"))
    with pytest.raises(InputError, match="this is a web page"):
        rows(read_ntriples(page))


def test_a_line_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(source_module, "BLOCK_BYTES", 30)
    monkeypatch.setattr(source_module, "LINE_BYTES", 100)
    with pytest.raises(InputError, match="line 2: the line is longer"):
        rows(read_ntriples(source_of(tmp_path, LINE + b"\n" + b"x" * 300)))


def test_triples_are_told_from_a_table(tmp_path):
    assert is_triples(source_of(tmp_path, b"a|p|b\nc|q|d\ne|p|f\ng|q|h\n"))
    assert not is_triples(source_of(tmp_path, b"name\tcity\tage\nAl\tUlm\t3\nBo\tUlm\t4\nCy\tRome\t5\n"))
