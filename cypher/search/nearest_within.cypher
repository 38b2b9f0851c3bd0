// The index filters only after its search, and would miss a few documents among many.
UNWIND $scope AS id
MATCH (:Document {kg_project: $project, id: id})-[:HAS_CHUNK]->(chunk)
RETURN chunk.id AS id ORDER BY vector.similarity.cosine(chunk.{{embedding}}, $vector) DESC LIMIT $limit
