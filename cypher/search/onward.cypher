// One step: from a chunk, through each of its entities that is no hub, to the chunks that are most about that.
MATCH (here:Chunk {kg_project: $project, id: $id})-[own:MENTIONS]->(entity)
WITH here, own, entity, COUNT { (entity)<-[:MENTIONS]-() } AS degree
WHERE 1 < degree <= $hub AND NOT entity.type IN $values
WITH here, own, entity, degree ORDER BY degree, own.start LIMIT $entities
RETURN entity.id AS entity, entity.name AS name, degree, own.start AS start, own.count AS count, COLLECT {
  MATCH (entity)<-[mention:MENTIONS]-(chunk) WHERE chunk <> here AND ($scope IS NULL OR chunk.document IN $scope)
  RETURN [chunk.id, mention.start, mention.count] ORDER BY mention.start, chunk.id LIMIT $limit
} AS chunks
