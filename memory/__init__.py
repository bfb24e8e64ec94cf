"""What agents remember, in five layers. It knows nothing of runs or model providers."""
