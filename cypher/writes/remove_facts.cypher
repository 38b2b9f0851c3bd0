UNWIND $rows AS row
MATCH (first:Entity {kg_project: $project, id: row.first})
MATCH (second:Entity {kg_project: $project, id: row.second})
CALL (first, second, row) {
  MATCH (first)-[fact]-(second) WHERE type(fact) = row.edge AND fact.kg_project = $project
  WITH fact, startNode(fact) AS source, endNode(fact) AS target
  DELETE fact
  RETURN source, target
}
RETURN [source.id, row.type, target.id] AS ids, [source.name, row.type, target.name] AS names
