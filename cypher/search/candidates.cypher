UNWIND $ids AS id
MATCH (chunk:Chunk {kg_project: $project, id: id})
WITH id, chunk.{{terms}} AS terms, chunk.{{embedding}} AS embedding
// Neo4j reports a cosine as (1 + cos) / 2.
RETURN id, [phrase IN $phrases WHERE terms CONTAINS phrase] AS phrases,
       2 * vector.similarity.cosine(embedding, $vector) - 1 AS cosine,
       2 * vector.similarity.cosine(embedding, $rest) - 1 AS rest
