"""Files out: results as trees, tables and netCDF, and the folder that holds them."""
