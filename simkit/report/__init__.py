"""Reports: the HTML page, its figures, and the folder of results."""
