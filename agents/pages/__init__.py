"""The chat, inbox, playbook and usage pages."""
