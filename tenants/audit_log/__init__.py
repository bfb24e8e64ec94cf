"""Reading the audit log: filters, the export, and the check of its chain."""
