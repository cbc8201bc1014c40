"""One revision of a KB, with everything that is worked out from it and kept between questions."""

from kbqa.answer.samples import Sampler
from kbqa.linking.linker import Linker
from kbqa.model.lexicon import Lexicon
from kbqa.relation.schema import Schema
from kbqa.store.protocol import KnowledgeBase


class View:
    def __init__(self, kb: KnowledgeBase, lexicon: Lexicon) -> None:
        self.kb = kb
        self.revision = kb.revision()
        self.schema = Schema(kb)
        self.sampler = Sampler(kb, self.schema)
        self.linker = Linker(kb, lexicon, self.schema)
