"""The rule by which a model's rows are exported and erased. Every model declares one."""
