"""What a run did: typed entries, their hash chain, and what they add up to."""
