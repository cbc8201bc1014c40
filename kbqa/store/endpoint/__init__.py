"""A knowledge base that stays in a SPARQL engine."""

from kbqa.store.endpoint.store import EndpointStore

__all__ = ["EndpointStore"]
