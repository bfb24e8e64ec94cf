"""Images and PDFs that come with a message."""
