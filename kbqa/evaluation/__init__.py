"""Benchmark readers, metrics and reports."""
