UNWIND $rows AS row
MATCH (first:Entity {kg_project: $project, id: row.first})
MATCH (second:Entity {kg_project: $project, id: row.second})
CALL (first, second, row) {
  MATCH (first)-[fact]-(second) WHERE type(fact) = row.edge AND fact.kg_project = $project
  DELETE fact
}
