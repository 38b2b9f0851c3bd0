// The shortest chain of facts between $name and $other.
MATCH (one:Entity {kg_project: $project, name: $name}), (other:Entity {kg_project: $project, name: $other})
WHERE one <> other
MATCH path = shortestPath((one)-[*..8]-(other)) WHERE all(fact IN relationships(path) WHERE fact.kg_project = $project)
RETURN path
