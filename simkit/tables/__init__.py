"""Files in: from a researcher's file to a checked table of trials."""
