"""Reads tables into triples that are easy to compare."""

from collections import defaultdict

from kbqa.hints import read_hints
from kbqa.kb_loader.source import Source
from kbqa.kb_loader.tables import read_tables
from kbqa.names import local_name

BASE = "http://example.org/"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [folder / name for name in files]


class Read:
    def __init__(self, batches, notes):
        self.triples = {row for batch in batches for row in batch.frame.iter_rows()}
        self.notes = "\n".join(notes())
        labels = {s: o for s, p, o, _ in self.triples if local_name(p) == "label"}
        self._values = defaultdict(list)
        for s, p, o, qualifier in self.triples:
            shown = o if qualifier is not None else f"<{labels.get(o, local_name(o))}>"
            self._values[labels.get(s), local_name(p)].append(shown)

    def __getitem__(self, name_and_property):
        """The values as text, with <brackets> around the name of a node."""
        return sorted(self._values[name_and_property])

    def column(self, name):
        return sorted(value for (_, own), values in self._values.items() if own == name for value in values)


def hints_file(folder, text):
    return text and read_hints(write(folder, {"hints.toml": text})[0])


def read(folder, files, hints=None, skipped=None):
    sources = [Source(path, BASE, skipped=skipped) for path in write(folder, files)]
    return Read(read_tables(sources, hints_file(folder, hints)), lambda: (n for s in sources for n in s.notes))
