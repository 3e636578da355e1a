"""From a reader's sheets, under the files' names, to one Draft under ours."""
