"""What a paper says of its results: sentences, notes, the methods text and macros."""
