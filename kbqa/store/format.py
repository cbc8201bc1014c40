"""What the store's readers and its writer agree on. It imports nothing heavy."""

from zlib import crc32

from kbqa.terms import XSD

FORMAT_VERSION = 2

# The patterns say which literals have a `number` or a `date`. They are matched against a literal's whole text,
# whatever its datatype, and keep to the syntax that Python, polars and SPARQL's REGEX read alike.

# The limits on digits keep every match finite as a double.
NUMBER = r"^[+\-]?([0-9]{1,200}(\.[0-9]*)?|\.[0-9]+)([eE][+\-]?0*[0-9]{1,2})?$"

# Groups: 1 year, 2 month, 4 day, 6 hour, 7 minute, 9 second. A missing day is 1, and the zone is ignored.
ISO_DATE = (
    r"^([+\-]?[0-9]{4})-(0[1-9]|1[0-2])(-(0[1-9]|[12][0-9]|3[01])"
    r"([T ]([0-9]{2}):([0-9]{2})(:([0-9]{2})(\.[0-9]+)?)?)?)?(Z|[+\-][0-9]{2}:[0-9]{2})?$"
)

# A month's first three letters, in order. The patterns below take these or the full name.
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH = "(" + "|".join(MONTHS) + r")(uary|ruary|ch|il|e|y|ust|tember|t|ober|ember)?\.?"
_DAY = "(0?[1-9]|[12][0-9]|3[01])"
# "August 8, 1986". Groups: 1 month, 3 day, 4 year.
MONTH_FIRST_DATE = f"^{_MONTH} {_DAY},? ([0-9]{{4}})$"
# "8 August 1986". Groups: 1 day, 2 month, 4 year.
DAY_FIRST_DATE = f"^{_DAY} {_MONTH},? ([0-9]{{4}})$"

# Only under this datatype is a bare year a date (its 1 January) as well as a number. Group 1 is the year.
YEAR_DATATYPE = XSD + "gYear"
YEAR = r"^([+\-]?[0-9]{1,8})(Z|[+\-][0-9]{2}:[0-9]{2})?$"


def term_key(value: bytes) -> int:
    """The number under which a term is found, from its value in UTF-8. Other terms may share it."""
    return crc32(value) >> 1
