"""The report: its HTML page, its figures and shared wording."""
