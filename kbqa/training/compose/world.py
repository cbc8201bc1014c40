"""A KB together with the wording needed to ask about it."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from kbqa.training.compose.draft import Draft
from kbqa.training.compose.questions import compose
from kbqa.training.compose.schema import Kind
from kbqa.training.script import Scripted


@dataclass(frozen=True, repr=False)
class World:
    kinds: list[Kind]
    # N-Triples lines.
    triples: list[str]
    # Whether the KB states classes.
    typed: bool

    def write(self, path: str | Path) -> None:
        """Write the KB as N-Triples."""
        Path(path).write_text("".join(f"{line}\n" for line in dict.fromkeys(self.triples)), encoding="utf-8")

    def questions(self, count: int, seed: int) -> list[Scripted]:
        """`count` distinct questions, or fewer if the KB is too poor to yield them."""
        # The KB salts the seed, or every world would draw the same forms and wordings in the same order.
        draft = Draft(Random(f"{seed} {len(self.triples)} {self.triples[-1:]}"), self.kinds, self.typed)
        found: dict[str, Scripted] = {}
        for _ in range(4 * count if draft.things else 0):
            if scripted := compose(draft):
                found.setdefault(scripted.question, scripted)
                if len(found) == count:
                    break
        return list(found.values())
