"""PostgreSQL: the schema, the queries, the checkpointer and the private local cluster."""
