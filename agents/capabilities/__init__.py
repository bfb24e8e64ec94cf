"""What an agent can do beyond the loop. Each imports the kernel, and never another."""
