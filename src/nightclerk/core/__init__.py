"""What every layer shares: errors, settings, the journal's entries, and the protocols that features plug into."""
