"""Vector width and tile shapes for the CPU that Numba compiles for."""

from numba.core.registry import cpu_target

TARGET: tuple[str, str, str] = cpu_target.target_context.codegen().magic_tuple()
_triple, _, _features = TARGET

# Floats per vector register, and the number of such registers.
if "+avx512f" in _features.split(","):
    WIDTH, REGISTERS = 16, 32
elif "+avx" in _features.split(","):
    WIDTH, REGISTERS = 8, 16
else:
    WIDTH, REGISTERS = 4, 32 if _triple.startswith(("aarch64", "arm64")) else 16

# Each tile keeps its sums in three quarters of the registers and its operands in the rest.
_SUMS = 3 * REGISTERS // 4

# Lanes along the batch: up to TALL_ROWS rows of weights by up to TALL_VECTORS of sequences.
TALL_VECTORS = 2
TALL_ROWS = _SUMS // TALL_VECTORS

# A matrix of more floats than this may not stay in L2, so tiles fetch so many floats ahead in it.
LARGE_MATRIX, FETCH_AHEAD = 2**17, 512

# Lanes along the units: up to FLAT_ROWS sequences by up to FLAT_VECTORS of units. A lone
# sequence takes more vectors, or its few sums would wait on each other.
FLAT_ROWS = 4
FLAT_VECTORS = _SUMS // FLAT_ROWS
LONE_VECTORS = 7

# Weight gradients with lanes along the batch: DOT_ROWS by DOT_COLUMNS dot products at once.
DOT_COLUMNS = 4
DOT_ROWS = _SUMS // DOT_COLUMNS

# Weight gradients are summed over chunks of so many samples (steps times sequences), for which
# one tile's rows stay in L1, and the columns of a band of DOT_BAND dot tiles in L2.
DOT_SAMPLES, FLAT_SAMPLES = 640, 128
DOT_BAND = 32
