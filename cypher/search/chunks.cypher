// Each with the facts that it states about the given entities.
UNWIND $ids AS id
MATCH (chunk:Chunk {kg_project: $project, id: id})
RETURN chunk {.id, .document, .page, .heading, .start, .end, .text} AS chunk, COLLECT {
  MATCH (one)-[states:KG_STATES {kg_project: $project, document: chunk.document}]->(other)
  WHERE chunk.start < states.evidence[-1] <= chunk.end
  // Subqueries, so that no plan starts from an entity, which may be a hub.
  CALL (one) { MATCH (one)-[:KG_OF]->(source) RETURN source }
  CALL (other) { MATCH (other)-[:KG_OF]->(target) RETURN target }
  WITH states, source, target WHERE (source.id IN $entities OR target.id IN $entities) AND EXISTS {
    MATCH (source)-[fact]-(target)
    WHERE type(fact) IN [states.type, states.type + '_'] AND (states.symmetric OR startNode(fact) = source)
  }
  RETURN states {.type, .quote, .document, source: source.name, target: target.name, ends: [source.id, target.id]}
  ORDER BY states.confidence DESC, states.position
} AS facts
