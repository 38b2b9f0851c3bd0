UNWIND $rows AS row
MATCH (chunk:Chunk {kg_project: $project, id: row.id})
CALL db.create.setNodeVectorProperty(chunk, $property, row.vector)
