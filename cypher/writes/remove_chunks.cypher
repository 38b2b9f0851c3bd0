UNWIND $ids AS id
MATCH (:Document {kg_project: $project, id: id})-[:HAS_CHUNK]->(chunk:Chunk {kg_project: $project})
DETACH DELETE chunk
