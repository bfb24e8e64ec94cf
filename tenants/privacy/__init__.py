"""Export, erasure and retention of personal data. Each model's `Privacy` rule drives them."""
