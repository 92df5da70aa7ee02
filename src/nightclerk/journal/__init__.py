"""What a run did: typed entries, their hash chain, and the recorder of the current run."""
