UNWIND $rows AS row
MATCH (document:Document {kg_project: $project, id: row.id})
SET document.reading = row.reading
WITH document, row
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
  CREATE (source)-[states:KG_STATES {kg_project: $project, document: row.id}]->(target)
  SET states += statement.properties
}
