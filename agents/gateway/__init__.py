"""What model calls cost: reserving and settling each one, and reporting on them all."""
