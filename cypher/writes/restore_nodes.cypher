UNWIND $rows AS row
CREATE (node:{{label}})
SET node = row.properties, node.kg_project = $project, node:$(row.labels)
WITH node, row WHERE row.vector IS NOT NULL
CALL db.create.setNodeVectorProperty(node, $property, row.vector)
