"""What a reminder does when it fires: it reaches an inbox, open pages and email."""
