"""The kinds of study, one to a file."""
