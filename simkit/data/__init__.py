"""Trial tables and xarray, validation, stored formats and public data sets."""
