"""Values in, findings out. Nothing here reads git, the disk or the ledger."""
