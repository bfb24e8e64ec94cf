"""What agents remember, in five layers. Nothing here knows of runs or models."""
