"""Shaping a process: bounded loops, and waiting for people."""
