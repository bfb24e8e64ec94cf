"""Files that a tenant uploads, so that their passages can be searched and cited."""
