"""The ledger, the scheduler and the server. They know no source and no verb."""
