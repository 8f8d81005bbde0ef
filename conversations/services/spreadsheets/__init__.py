"""Reading CSV and Excel files, and writing CSV."""
