"""Lists as files: CSV and workbooks in, CSV out."""
