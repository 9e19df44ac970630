"""What everything uses: errors, settings, limits, seeds, fingerprints and the user's code."""
