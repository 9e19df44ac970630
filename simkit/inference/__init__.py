"""Sampling any participant-level model; diagnostics; model evidence."""
