UNWIND $ids AS id
MATCH (document:Document {kg_project: $project, id: id})
RETURN document.text AS text, document.record AS record, document.symmetric AS symmetric,
       [(document)-[:HAS_CHUNK]->(chunk:Chunk {kg_project: $project}) | [chunk.end, chunk.id]] AS chunks
