// Other documents' statements of the facts that were rejected in these.
UNWIND $ids AS id
MATCH (one)-[rejected:KG_STATES {kg_project: $project, document: id}]->(other) WHERE rejected.rejected
MATCH (one)-[:KG_OF]->(source), (other)-[:KG_OF]->(target)
UNWIND [(source)<-[:KG_OF]-(variant) | variant] AS first
UNWIND [(target)<-[:KG_OF]-(variant) | variant] AS second
CALL (first, second, rejected) {
  MATCH (first)-[states:KG_STATES]-(second)
  WHERE states.type = rejected.type AND (startNode(states) = first OR states.symmetric OR rejected.symmetric)
  RETURN states
}
WITH states WHERE states.rejected IS NULL AND NOT states.document IN $leaving
RETURN states.document AS document, collect(DISTINCT states.position) AS positions
