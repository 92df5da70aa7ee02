"""The contenders in turn, as multiples of the stock saver in the same round."""

import multiprocessing
from statistics import median

from benchmarks.speed.contenders import CONTENDERS, serve

# The load, runs at once, and runs in a round.
LOADS = [("plain", 1, 20), ("plain", 50, 200), ("writing", 1, 20), ("writing", 50, 200)]


def throughput(rounds):
    spawn, pipes, processes = multiprocessing.get_context("spawn"), {}, []
    try:
        for name in CONTENDERS:
            pipes[name], theirs = spawn.Pipe()
            processes.append(spawn.Process(target=serve, args=(name, theirs)))
            processes[-1].start()
            theirs.close()
            pipes[name].recv()
            turn(pipes[name], ("writing", 50, 50))
        rates = {(name, load): [] for name in pipes for load in LOADS}
        for _ in range(rounds):
            for name, load in sorted(rates, key=lambda pair: pair[1]):
                rates[name, load].append(turn(pipes[name], load))
        for pipe in pipes.values():
            turn(pipe, None)
    finally:
        for process in processes:
            process.kill()

    stock = next(iter(CONTENDERS))
    print("| | " + " | ".join(f"{kind}, {concurrency} at once" for kind, concurrency, _ in LOADS) + " |")
    print("| Stock, in steps a second | " + " | ".join(spread(rates[stock, load], 0) for load in LOADS) + " |")
    for name in list(CONTENDERS)[1:]:
        ratios = [[a / b for a, b in zip(rates[name, load], rates[stock, load], strict=True)] for load in LOADS]
        print(f"| {name} | " + " | ".join(map(spread, ratios)) + " |", flush=True)


def turn(pipe, load):
    pipe.send(load)
    return pipe.recv()


def spread(values, digits=2):
    return f"{median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"
