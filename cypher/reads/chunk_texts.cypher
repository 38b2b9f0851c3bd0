MATCH (chunk:Chunk {kg_project: $project}) WHERE chunk.id > $after
WITH chunk ORDER BY chunk.kg_project, chunk.id LIMIT $limit
RETURN chunk.id AS id, chunk.text AS text
