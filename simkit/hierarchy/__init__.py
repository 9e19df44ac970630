"""Any hierarchical model: its parameters, truth, fit, summaries and comparison."""
