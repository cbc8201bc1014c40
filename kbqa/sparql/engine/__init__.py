"""Runs a query tree on a SQL store: triple patterns as SQL, and the rest on streams of node ids."""
