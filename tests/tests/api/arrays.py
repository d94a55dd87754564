"""Arrays, a reduction and a scan in pyopencl, checked against numpy."""

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
numbers = np.random.default_rng(1).integers(-100, 100, 100_003, dtype=np.int32)
on_device = arrays.to_device(queue, numbers)

assert ((3 * on_device + on_device).get() == 4 * numbers).all()
assert arrays.sum(on_device).get() == numbers.sum()
assert (arrays.cumsum(on_device).get() == numbers.cumsum()).all()
print(queue.device.platform.name)
