"""The sizes beyond which input is refused."""

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_PARTICIPANTS = 10_000
MAX_TRIALS = 100_000  # of one person
MAX_PADDED_TRIALS = 20_000_000  # people x trials, once padded to the longest
MAX_GROUPS = 20  # or cells, where factors cross
MAX_COVARIATES = 8
MAX_COEFFICIENTS = 40  # of one effect
MAX_SIMULATED_TRIALS = 400_000_000
