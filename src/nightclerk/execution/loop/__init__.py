"""The run loop, which live runs, replays, drills and evals all go through. Start reading at `run_loop.py`."""
