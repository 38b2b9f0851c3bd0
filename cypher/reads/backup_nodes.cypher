MATCH (node:{{label}} {kg_project: $project}) WHERE node.id IS NOT NULL
RETURN labels(node) AS labels, properties(node) AS properties
