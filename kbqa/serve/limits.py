"""How much one request may ask for, and how much may wait."""

from dataclasses import dataclass

BODY_BYTES = 256 * 1024
URL_BYTES = 32 * 1024
BATCH = 100
ANSWERS_BY_DEFAULT = 1000
ANSWERS_PER_REPLY = 10_000
ANSWERS_PER_BATCHED_REPLY = 1000
# For a download, a page far down a list, and a SPARQL result.
ROWS = 100_000
ENTITIES = 100
VALUES_PER_RELATION = 1000
CONNECTIONS = 1000


@dataclass(frozen=True)
class Limits:
    """Processes and seconds. `workers` answer questions; SPARQL and bulky requests have processes of their own."""

    workers: int = 2
    timeout: float = 10.0
    # Requests that may wait for each process, and for how long.
    waiting: int = 32
    patience: float = 5.0
    upload_seconds: float = 10.0
