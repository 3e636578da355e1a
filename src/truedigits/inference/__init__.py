"""From Scores to Findings: the design of a cell or a pair, contests, verdicts and power."""
