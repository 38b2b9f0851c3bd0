// A replaced document keeps its node, so that no reader finds it missing.
UNWIND $rows AS row
MERGE (document:Document {kg_project: $project, id: row.properties.id})
SET document += row.properties
WITH document, row
CALL (document, row) {
  UNWIND row.chunks AS part
  CREATE (document)-[:HAS_CHUNK]->(chunk:Chunk {kg_project: $project})
  SET chunk += part.properties, chunk.{{terms}} = part.terms
  WITH chunk, part
  CALL db.create.setNodeVectorProperty(chunk, $property, part.vector)
}
