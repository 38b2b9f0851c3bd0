UNWIND $rows AS row
MATCH (source:{{source}} {kg_project: $project, id: row.source})
MATCH (target:{{target}} {kg_project: $project, id: row.target})
CREATE (source)-[edge:{{edge}}]->(target)
SET edge = row.properties
