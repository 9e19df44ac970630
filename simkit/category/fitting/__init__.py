"""The hierarchical fit of category trials: `fit` and `compare`."""
