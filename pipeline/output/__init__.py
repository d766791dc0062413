"""The report and one file for each export."""
