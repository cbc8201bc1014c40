"""Tables: CSV files, graph databases' CSV exports and SQL databases."""

from kbqa.kb_loader.tables.reading import read_database, read_tables

__all__ = ["read_database", "read_tables"]
