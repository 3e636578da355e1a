"""From a Draft to Scores. `checks` gives the order of the steps."""
