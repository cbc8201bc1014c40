"""Reads a KB in a SQLite file or in PostgreSQL."""
