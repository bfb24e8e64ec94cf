"""The websockets of the chat page and the inbox."""
