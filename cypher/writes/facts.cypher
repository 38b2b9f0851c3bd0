UNWIND $rows AS row
MATCH (source:Entity {kg_project: $project, id: row.source})
MATCH (target:Entity {kg_project: $project, id: row.target})
CREATE (source)-[fact:{{edge}} {kg_project: $project}]->(target)
SET fact += row.properties
