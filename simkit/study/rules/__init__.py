"""Decision rules that serve any paradigm."""
