"""What fills a folder, counted as `du -xB1` counts, and how much room its volume has."""
