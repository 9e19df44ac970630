"""How well a fitted model predicts, and what the data say for it."""
