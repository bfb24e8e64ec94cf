"""What Mem0's own clients call, under `/mem0`. docs/memory-service.md says what differs."""
