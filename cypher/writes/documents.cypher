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
CALL (document, row) {
  UNWIND row.entities AS entity
  MATCH (variant:KgVariant {kg_project: $project, id: entity.variant})
  CREATE (document)-[named:KG_NAMES]->(variant)
  SET named = entity.properties
}
CALL (row) {
  UNWIND row.statements AS statement
  MATCH (source:KgVariant {kg_project: $project, id: statement.source})
  MATCH (target:KgVariant {kg_project: $project, id: statement.target})
  CREATE (source)-[states:KG_STATES {kg_project: $project, document: row.properties.id}]->(target)
  SET states += statement.properties
}
