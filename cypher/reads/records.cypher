MATCH (document:Document {kg_project: $project}) WHERE document.id > $after
WITH document ORDER BY document.kg_project, document.id LIMIT $limit
CALL (document) {
  MATCH (one)-[states:KG_STATES {kg_project: $project, document: document.id}]->(other)
  CALL (one) { MATCH (one)-[:KG_OF]->(source) RETURN source }
  CALL (other) { MATCH (other)-[:KG_OF]->(target) RETURN target }
  RETURN collect([states.position, states.type, COLLECT {
    MATCH (source)-[fact]-(target) WHERE states.symmetric OR startNode(fact) = source RETURN type(fact)
  }]) AS statements
}
RETURN document.text AS text, coalesce(document.reading, document.record) AS record, statements,
       [(document)-[named:KG_NAMES]->()-[:KG_OF]->(entity) | [named.local_id, entity.id]] AS entity_ids
ORDER BY document.id
