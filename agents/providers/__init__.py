"""The models that an agent can run on. Import each from its module: the SDKs are slow to load."""
