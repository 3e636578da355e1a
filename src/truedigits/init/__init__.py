"""From a folder of results to a commented config. What the files do not show is asked.

`guess` runs these steps, and builds the table of each candidate before it offers one:

1. `survey` sorts the files into families, each of which one source can read.
2. `records` reads a family into a `frame.Frame` of text, with help from `nesting` and `logs`.
3. `measures` finds the fields that may be scores.
4. `readings` gives every field a role (a `roles.Assignment`): `narrowing` leaves out rows, `runs`
   and `axes` find what varies within a run, and `factors` and `placing` what varies between runs.
5. `ranking` orders the readings, `joining` adds further systems, and `doubts` adds questions.
6. `table`, `source` and `metrics` write a `draft.ConfigDraft`, and `scaffold` saves it.

A slot is a part of a path or of a field's name that varies, such as the `3` of `seed3`. `slots`
finds them, and `patterns` turns them into a config's placeholders. `names` and `metric_names`
hold what well-known names mean.
"""
