"""Uploads, zip archives and PDFs, each read within limits."""
