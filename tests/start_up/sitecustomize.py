"""Python runs this as each process of the tests starts.

Left alone, the garbage collector takes a second or two of each, in going over numba's and torch's modules
while they load and again at the exit.
"""

import atexit
import gc

gc.set_threshold(50_000)
atexit.register(gc.freeze)
