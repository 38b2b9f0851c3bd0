UNWIND $rows AS row
MATCH (first:Entity {kg_project: $project, id: row.first})
MATCH (second:Entity {kg_project: $project, id: row.second})
// With both ends bound, Neo4j walks from the less connected one, and so never through a hub's edges.
UNWIND [(first)<-[:KG_OF]-(variant) | variant] AS one
UNWIND [(second)<-[:KG_OF]-(variant) | variant] AS other
CALL (one, other, row) {
  MATCH (one)-[states:KG_STATES]-(other) WHERE states.type = row.type
  RETURN states
}
RETURN row.first AS first, row.type AS type, row.second AS second,
       collect(states {.*, forward: startNode(states) = one}) AS statements
