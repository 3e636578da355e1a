"""From rounded results to the labels, cells and plots of a table, in no particular format."""
