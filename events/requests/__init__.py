"""Every verb, declared once. A subject has a module of the same name among handlers and pages."""
