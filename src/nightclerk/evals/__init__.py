"""Replays, drills, reruns and suites: a journal as a test of today's code."""
