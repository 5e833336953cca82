"""Speed measurements, for `tatemae bench`."""
