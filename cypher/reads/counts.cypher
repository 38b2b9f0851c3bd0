CALL () {
  MATCH (document:Document {kg_project: $project}) WHERE document.id IS NOT NULL
  RETURN count(*) AS documents, sum(COUNT { (document)-[:HAS_CHUNK]->() }) AS chunks
}
CALL () {
  MATCH (entity:Entity {kg_project: $project}) WHERE entity.id IS NOT NULL
  RETURN count(*) AS entities, sum(COUNT { (entity)-[{kg_project: $project}]->(:Entity) }) AS relations
}
RETURN documents, chunks, entities, relations
