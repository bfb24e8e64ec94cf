"""Plug-ins for the turn loop. Each imports the kernel, and never another capability."""
