"""Suites of cases in YAML, from reading them to their report."""
