MATCH (node:{{label}} {kg_project: $project}) WHERE node.id IS NOT NULL
WITH node LIMIT $limit
DETACH DELETE node
RETURN count(*) AS nodes
