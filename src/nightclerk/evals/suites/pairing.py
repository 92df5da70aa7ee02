"""The assignment problem, without the 110 MB of scipy."""


def best_pairs(scores: list[list[int]]) -> list[tuple[int, int]]:
    """Pair rows with columns, each at most once, for the highest total."""
    if len(scores) > len(scores[0]):
        return sorted((row, column) for column, row in best_pairs([list(each) for each in zip(*scores, strict=True)]))
    rows: dict[int, int] = {}
    for new, own in enumerate(scores):
        # The new row may displace a row, which may displace another. For each column, the best chain that ends there.
        gains, chains = own[:], [[column] for column in range(len(own))]
        pending = list(rows)
        while pending:
            left = pending.pop(0)
            moved = scores[rows[left]]
            for column, score in enumerate(moved):
                if (gain := gains[left] - moved[left] + score) > gains[column]:
                    gains[column], chains[column] = gain, [*chains[left], column]
                    pending += [column] * (column in rows and column not in pending)
        chain = chains[max((column for column in range(len(own)) if column not in rows), key=gains.__getitem__)]
        rows.update(zip(chain, [new, *(rows[column] for column in chain[:-1])], strict=True))
    return sorted((row, column) for column, row in rows.items())
