"""Wikidata's JSON, read as the graph that its truthy RDF has."""
