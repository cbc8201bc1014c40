"""The KB as an RDF graph: SPARQL queries, export and the rdflib plugin."""
