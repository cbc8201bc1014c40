"""The SQL store's tables. `terms`, `spo` and `given_names` hold what was loaded; the rest is derived from them."""

from sqlalchemy import BigInteger, Column, Double, Integer, MetaData, SmallInteger, Table, Text

metadata = MetaData()

# Keys sort by their bytes on every back end.
_Key = Text().with_variant(Text(collation="C"), "postgresql")


def _clustered(name: str, *columns: Column) -> Table:
    return Table(name, metadata, *columns, sqlite_with_rowid=False)


def _key(name: str) -> Column:
    return Column(name, Integer, primary_key=True, autoincrement=False)


# Keys: format, revision, triples, entities, given_names (rows read), hints, name_relations, inferred_names,
# copied_to_names. Values are JSON.
meta = _clustered("meta", Column("key", Text, primary_key=True), Column("value", Text, nullable=False))

terms = Table(
    "terms",
    metadata,
    _key("id"),
    Column("kind", SmallInteger, nullable=False),
    Column("value", Text, nullable=False),
    # A literal's row in `qualifiers`; 0 for a plain string and for other terms.
    Column("qualifier", Integer, nullable=False),
    Column("number", Double),
    Column("date", BigInteger),
)

# `key` is the `term_key` of the value. An index on the values themselves would double their size.
term_keys = _clustered("term_keys", _key("key"), _key("id"))

# A datatype IRI, or "@" and a language tag.
qualifiers = Table("qualifiers", metadata, _key("id"), Column("value", Text, nullable=False))

spo = _clustered("spo", _key("s"), _key("p"), _key("o"))
ops = _clustered("ops", _key("o"), _key("p"), _key("s"))

# Names that are not triples. `source` is a `GivenAs`; `position` keeps the order in which they came.
given_names = _clustered(
    "given_names",
    _key("node"),
    Column("position", BigInteger, primary_key=True),
    Column("source", SmallInteger, nullable=False),
    Column("name", Text, nullable=False),
)

labels = Table("labels", metadata, _key("node"), Column("label", Text, nullable=False))

names = _clustered(
    "names", Column("key", _Key, primary_key=True), Column("kind", SmallInteger, primary_key=True), _key("node")
)

words = _clustered("words", Column("word", _Key, primary_key=True), Column("name", _Key, primary_key=True))

# `sample` is a JSON list of [subject, object] pairs.
relations = Table("relations", metadata, _key("p"), Column("facts", BigInteger), Column("sample", Text))

classes = Table("classes", metadata, _key("class"), Column("members", BigInteger))
