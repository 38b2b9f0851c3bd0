UNWIND $ids AS id
MATCH (:Document {kg_project: $project, id: id})-[:HAS_CHUNK]->(chunk:Chunk {kg_project: $project})
RETURN chunk.text AS text, chunk[$property] AS vector
