"""The checks, by what they check. Each reads a table or a sentence, and adds to an AuditReport."""
