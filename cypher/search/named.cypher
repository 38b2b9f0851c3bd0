// The entities that a question names, each with the chunks that are most about it.
UNWIND $keys AS key
MATCH (:KgKey {kg_project: $project, id: key})<-[:KG_HAS_KEY]-()-[:KG_OF]->(entity)
WITH DISTINCT key, entity
WITH key, entity, COUNT { (entity)<-[:MENTIONS]-() } AS degree WHERE degree <= $hub
RETURN key, entity.id AS entity, entity.name AS name, degree, COLLECT {
  MATCH (entity)<-[mention:MENTIONS]-(chunk) WHERE $scope IS NULL OR chunk.document IN $scope
  RETURN [chunk.id, mention.start, mention.count] ORDER BY mention.start, chunk.id LIMIT $limit
} AS chunks
