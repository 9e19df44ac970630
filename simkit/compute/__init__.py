"""Getting work done fast: compiling, batching, arithmetic, workers and the clock."""
