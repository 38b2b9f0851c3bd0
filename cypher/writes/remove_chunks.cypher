UNWIND $ids AS id
MATCH (document:Document {kg_project: $project, id: id})
CALL (document) { MATCH (document)-[:HAS_CHUNK]->(chunk:Chunk {kg_project: $project}) DETACH DELETE chunk }
RETURN id
