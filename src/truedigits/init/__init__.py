"""From a folder of results to a commented config. What the files do not show is asked."""
