"""A private Neo4j server, for those who bring none."""
