MATCH (node:{{label}} {kg_project: $project}) WHERE node.id > $after AND node.{{property}} IS NOT NULL
WITH node ORDER BY node.kg_project, node.id LIMIT $limit
RETURN node.id AS id, node.{{text}} AS text
