"""The API's replies. Each class both builds its JSON and describes it in the OpenAPI schema."""
