"""Trial tables from files and DataFrames, as datasets."""
