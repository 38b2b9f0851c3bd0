// The statements of these facts that are not rejected.
UNWIND $rows AS row
MATCH (source:Entity {kg_project: $project, id: row.source})
MATCH (target:Entity {kg_project: $project, id: row.target})
UNWIND [(source)<-[:KG_OF]-(variant) | variant] AS one
UNWIND [(target)<-[:KG_OF]-(variant) | variant] AS other
CALL (one, other, row) {
  MATCH (one)-[states:KG_STATES]-(other)
  WHERE states.type = row.type AND (startNode(states) = one OR states.symmetric OR row.symmetric)
  RETURN states
}
WITH states WHERE states.rejected IS NULL
RETURN states.document AS document, collect(DISTINCT states.position) AS positions
