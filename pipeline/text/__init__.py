"""Names, times and spreadsheet cells, as people write them."""
