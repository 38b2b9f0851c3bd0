UNWIND $rows AS row
CREATE (document:Document {kg_project: $project})
SET document += row.properties
WITH document, row
CALL (document, row) {
  UNWIND row.chunks AS part
  CREATE (document)-[:HAS_CHUNK]->(chunk:Chunk {kg_project: $project})
  SET chunk += part.properties
  WITH chunk, part
  CALL db.create.setNodeVectorProperty(chunk, $property, part.vector)
}
