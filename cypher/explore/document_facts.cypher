// The facts that the document $document states.
MATCH (:Document {kg_project: $project, id: $document})-[:KG_NAMES]->()-[:KG_OF]->(entity)
WITH DISTINCT entity
MATCH path = (entity)-[fact]->(:Entity) WHERE $document IN fact.sources
RETURN path
