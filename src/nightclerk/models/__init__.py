"""Models that choose and extract, with every call journalled."""
