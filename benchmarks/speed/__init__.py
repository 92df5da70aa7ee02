"""Throughput against other stacks, latencies, and how cost grows. Run `python -m benchmarks.speed`."""
