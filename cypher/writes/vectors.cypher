UNWIND $rows AS row
MATCH (node:{{label}} {kg_project: $project, id: row.id})
CALL db.create.setNodeVectorProperty(node, $property, row.vector)
