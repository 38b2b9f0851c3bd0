UNWIND $ids AS id
MATCH (chunk:Chunk {kg_project: $project, id: id})
WITH id, chunk, chunk.{{terms}} AS terms
RETURN id, chunk.text AS text, chunk.start AS start, [phrase IN $phrases WHERE terms CONTAINS phrase] AS phrases,
       // Neo4j reports a cosine as (1 + cos) / 2.
       2 * vector.similarity.cosine(chunk.{{embedding}}, $vector) - 1 AS cosine
