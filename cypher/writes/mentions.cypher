UNWIND $ids AS id
MATCH (document:Document {kg_project: $project, id: id})
CALL (document) {
  MATCH (document)-[:HAS_CHUNK]->()-[mentions:MENTIONS]->(:Entity {kg_project: $project})
  DELETE mentions
}
CALL (document) {
  MATCH (document)-[named:KG_NAMES]->()-[:KG_OF]->(entity)
  UNWIND named.chunks AS chunk_id
  WITH DISTINCT entity, chunk_id
  MATCH (chunk:Chunk {kg_project: $project, id: chunk_id})
  CREATE (chunk)-[:MENTIONS]->(entity)
}
