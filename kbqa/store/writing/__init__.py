"""Loads triples into a SQLite file or into PostgreSQL."""
