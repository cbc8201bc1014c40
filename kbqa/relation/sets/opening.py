"""Choosing the predictor for a vocabulary and a model folder."""

from os import PathLike
from pathlib import Path

from kbqa.errors import InputError, ModelError
from kbqa.relation.sets.manifest import FILE, SHIPPED, SetManifest
from kbqa.relation.sets.predictor import RelationPredictor
from kbqa.relation.sets.vocabulary import Entry, kb_vocabulary, read_entries, read_vocabulary, unlabelled_property
from kbqa.store.protocol import KnowledgeBase

BUILT_IN = ("dbpedia", "wikidata")


def open_predictor(vocabulary: str | PathLike[str] | KnowledgeBase, model: Path | None = None) -> RelationPredictor:
    """A predictor for `dbpedia`, `wikidata`, a vocabulary file, or a KB's own relations.

    `model` is a folder with a relation-set model, or with a kbqa model whose encoder the shipped head fits.
    """
    from kbqa.model.runtime import Model, reading_model
    from kbqa.relation.sets import classifier, head

    holds_sets = model is not None and (model / FILE).exists()
    folder = model if model and holds_sets else SHIPPED
    manifest = SetManifest.read(folder)
    name, entries = _resolve(vocabulary)
    with reading_model(folder):
        for fitted in manifest.trained_relations if entries else ():
            # The same relations in a file of the user's are still that vocabulary.
            listed = {entry.id for entry in entries}
            if listed >= manifest.trained_relations[fitted].keys() and listed == _ids(folder, fitted):
                name = fitted
        if name not in manifest.trained_relations and (name or manifest.kind == "classifier"):
            known = " and ".join(manifest.trained_relations)
            raise ModelError(f"the model in {folder} was trained for {known} only: use --vocabulary {known}")
        if manifest.kind == "classifier":
            return classifier.Classifier(folder, manifest, *read_entries(folder, name))
        encoder = Model(None if holds_sets and not (folder / "reader.onnx").exists() else model)
        if head.encoder_checksum(encoder) != manifest.encoder:
            raise ModelError(
                f"the relation-set head in {folder} was fitted on another encoder than the one in {encoder.folder}; "
                "fit it again with: kbqa reproduce smart DATA --ours"
            )
        if name:
            entries, groups = read_entries(folder, name)
            tables = head.fitted_tables(folder, name, entries, groups)
        else:
            entries = _with_wikidata_words(entries)
            tables = head.open_tables(folder, encoder, entries)
        return head.HeadPredictor(folder, encoder, entries, tables, manifest.trained_relations.get(name, {}))


def default_vocabulary(model: Path | None) -> str:
    """`dbpedia`, unless the model knows only another."""
    known = SetManifest.read(model).trained_relations if model and (model / FILE).exists() else BUILT_IN
    return BUILT_IN[0] if BUILT_IN[0] in known else next(iter(known))


def _resolve(vocabulary: str | PathLike[str] | KnowledgeBase) -> tuple[str, list[Entry]]:
    """A built-in vocabulary's name, or else the relations."""
    if not isinstance(vocabulary, str | PathLike):
        return "", kb_vocabulary(vocabulary)
    if isinstance(vocabulary, str) and vocabulary.lower() in BUILT_IN:
        return vocabulary.lower(), []
    if not Path(vocabulary).exists():
        raise InputError(f"the vocabulary must be dbpedia, wikidata or a file, and there is no file {vocabulary}")
    return "", read_vocabulary(Path(vocabulary))


def _ids(folder: Path, name: str) -> set[str]:
    return {entry.id for entry in read_entries(folder, name)[0]}


def _with_wikidata_words(entries: list[Entry]) -> list[Entry]:
    properties = [unlabelled_property(entry) or "" for entry in entries]
    known = {entry.id: entry for entry in read_entries(SHIPPED, "wikidata")[0]} if any(properties) else {}
    return [known.get(key, entry)._replace(id=entry.id) for key, entry in zip(properties, entries, strict=True)]
