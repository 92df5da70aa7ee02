"""The limits that more than one door enforces."""

LARGEST_INPUT_BYTES = 8 * 2**20
LARGEST_FILE_BYTES = 256 * 2**20
DEEPEST_NESTING = 64
