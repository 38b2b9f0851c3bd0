UNWIND $ids AS id
MATCH (document:Document {kg_project: $project, id: id})
CALL (document) {
  MATCH (document)-[:HAS_CHUNK]->()-[mentions:MENTIONS]->(:Entity {kg_project: $project})
  DELETE mentions
}
CALL (document) {
  MATCH (document)-[named:KG_NAMES]->()-[:KG_OF]->(entity)
  UNWIND range(0, size(named.chunks) - 1) AS n
  WITH entity, named.chunks[n] AS chunk_id, min(named.starts[n]) AS start, sum(named.counts[n]) AS count
  MATCH (chunk:Chunk {kg_project: $project, id: chunk_id})
  CREATE (chunk)-[:MENTIONS {start: start, count: count}]->(entity)
}
