"""The parts of Wikibase's JSON that a load uses. msgspec checks them, and skips the rest without building it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

PropertyId = Annotated[str, Meta(pattern=r"^P[0-9]+\Z")]
# Older dumps write an empty map as `[]`.
Empty = tuple[()]


class _Part(Struct, gc=False):
    pass


class Text(_Part):
    language: str
    value: str


class Monolingual(_Part):
    language: str
    text: str


class Reference(_Part):
    """Older dumps have no `id`, and only items and properties have a number."""

    id: str | None = None
    kind: str | None = field(default=None, name="entity-type")
    number: int | None = field(default=None, name="numeric-id")


class Time(_Part):
    time: str
    precision: int
    calendarmodel: str


class Quantity(_Part):
    amount: Annotated[str, Meta(pattern=r"^[+-]?[0-9]+(\.[0-9]+)?\Z")]
    unit: str = "1"


class Coordinate(_Part):
    latitude: float
    longitude: float
    globe: str | None = None


class StringValue(_Part, tag="string"):
    value: str


class MonolingualValue(_Part, tag="monolingualtext"):
    value: Monolingual


class ReferenceValue(_Part, tag="wikibase-entityid"):
    value: Reference


class TimeValue(_Part, tag="time"):
    value: Time


class QuantityValue(_Part, tag="quantity"):
    value: Quantity


class CoordinateValue(_Part, tag="globecoordinate"):
    value: Coordinate


Value = StringValue | MonolingualValue | ReferenceValue | TimeValue | QuantityValue | CoordinateValue


class Snak(_Part):
    snaktype: Literal["value", "somevalue", "novalue"]
    datatype: str | None = None
    datavalue: Value | None = None


class Statement(_Part):
    mainsnak: Snak
    rank: Literal["preferred", "normal", "deprecated"] = "normal"
    id: str | None = None


class Entity(_Part):
    id: str = ""
    datatype: Annotated[str, Meta(pattern=r"^[A-Za-z-]+\Z")] | None = None
    labels: dict[str, Text] | Empty = ()
    descriptions: dict[str, Text] | Empty = ()
    aliases: dict[str, list[Text]] | Empty = ()
    claims: dict[PropertyId, list[Statement]] | Empty = ()
    # The API and Special:EntityData wrap their entities in this.
    entities: dict[str, "Entity"] | None = None
