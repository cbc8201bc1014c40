"""A plan as SQL and as SPARQL, and the facts behind its answers."""
