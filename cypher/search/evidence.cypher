// The most confident statement of each fact, and its chunk.
UNWIND $rows AS row
MATCH (source:Entity {kg_project: $project, id: row.source})
MATCH (target:Entity {kg_project: $project, id: row.target})
CALL (source, target, row) {
  UNWIND [(source)<-[:KG_OF]-(variant) | variant] AS one
  UNWIND [(target)<-[:KG_OF]-(variant) | variant] AS other
  MATCH (one)-[states:KG_STATES]-(other)
  WHERE row.edge IN [states.type, states.type + '_'] AND (states.symmetric OR startNode(states) = one)
    AND ($scope IS NULL OR states.document IN $scope)
  RETURN states ORDER BY states.confidence DESC, states.document LIMIT 1
}
MATCH (:Document {kg_project: $project, id: states.document})-[:HAS_CHUNK]->(chunk)
WHERE chunk.start <= states.evidence[-2] < chunk.end
RETURN source {.id, .name} AS source, states.type AS type, target {.id, .name} AS target, chunk.id AS chunk,
       coalesce(row.ended, states.ended) AS ended
