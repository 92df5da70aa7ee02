"""Patches of other libraries, and uses of their private names. `tests/test_upstream.py` fails when one changes."""
