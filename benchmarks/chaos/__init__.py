"""Faults thrown at a fleet of workers, judged by the other system's ledger. Run `python -m benchmarks.chaos`."""
