"""Executing a run: its context, the one run loop, the tool pipeline, waits and model calls."""
