"""From the frames that readers give to validated `Scores`."""
