"""The figures behind the Reports page and its CSV files."""
