UNWIND $rows AS row
MATCH (first:Entity {kg_project: $project, id: row.first})
MATCH (second:Entity {kg_project: $project, id: row.second})
CALL (first, second) {
  UNWIND [[first, second], [second, first]] AS ends
  WITH ends[0] AS source, ends[1] AS target
  MATCH (source)-[fact:{{edge}} {kg_project: $project}]->(target)
  WITH source, fact, target, fact.statements AS statements, fact.kg_basis AS basis
  DELETE fact
  RETURN source, target, statements, basis
}
RETURN [source.id, row.type, target.id] AS ids, [source.name, row.type, target.name] AS names, statements, basis
