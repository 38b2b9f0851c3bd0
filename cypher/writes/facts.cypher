UNWIND $rows AS row
MATCH (source:Entity {kg_project: $project, id: row.source})
MATCH (target:Entity {kg_project: $project, id: row.target})
CREATE (source)-[fact:{{edge}} {kg_project: $project}]->(target)
SET fact += row.properties
RETURN [source.id, row.type, target.id] AS ids, [source.name, row.type, target.name] AS names
