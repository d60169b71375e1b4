"""These numbers are the contract between a kernel and the runtime that calls it."""

CHUNK = 256  # frames that all groups make before their lanes are summed
SCRATCH_ROWS = CHUNK + 50  # buffers a power of two apart would alias in the cache
SOUNDING, FAILED = 1, 2  # bits of a run's result
# Rows of counters, before the cells. Zeroing them starts a new interval from scratch.
INTERVAL, POSITION, NEXT_INTERVAL = range(3)
COUNTERS = 3
# Above this bit, NEXT_INTERVAL may hold a length to go back to once the new slopes are known.
RESUME_SHIFT = 16
