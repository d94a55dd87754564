"""Counts primes with pyopencl in the workers of a local Dask cluster, which share Cruller's cache."""

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from distributed import Client, LocalCluster

LIMIT = 1_000_000
BLOCK = 125_000

SOURCE = """
kernel void sift(global uchar *is_prime, uint start) {
    uint n = start + get_global_id(0), divisor = 2;
    while (divisor * divisor <= n && n % divisor != 0) divisor++;
    is_prime[get_global_id(0)] = n > 1 && divisor * divisor > n;
}
"""


def count_primes(start: int) -> tuple[str, int]:
    """Gives the platform's name, and the number of primes in the block from `start` on."""
    # OpenCL's objects belong to one process, so each task makes its own. All but the first build come from the cache.
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    is_prime = arrays.empty(queue, BLOCK, np.uint8)
    cl.Program(queue.context, SOURCE).build().sift(queue, (BLOCK,), None, is_prime.data, np.uint32(start))
    return queue.device.platform.name, int(is_prime.get().sum())


def main() -> None:
    """Shares the blocks out among two worker processes."""
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        platforms, counts = zip(*client.gather(client.map(count_primes, range(0, LIMIT, BLOCK))), strict=True)
    print(f"{' and '.join(set(platforms))} found {sum(counts)} primes below {LIMIT}")


if __name__ == "__main__":
    main()
