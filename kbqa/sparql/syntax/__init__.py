"""SPARQL 1.1 query text to a tree. It has no node for anything but reading the KB."""
