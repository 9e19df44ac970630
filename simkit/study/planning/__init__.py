"""The search of a plan, and its answer."""
