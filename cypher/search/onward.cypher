// One step: from a chunk, through each of its entities that is no hub, to the chunks that are most about that entity
// and to those that are candidates already.
MATCH (here:Chunk {kg_project: $project, id: $id})-[own:MENTIONS]->(entity)
WHERE NOT entity.type IN $values AND NOT entity.id IN $named
WITH here, own, entity, COUNT { (entity)<-[:MENTIONS]-() } AS degree WHERE 1 < degree <= $hub
WITH here, entity, degree ORDER BY degree, own.start LIMIT $entities
WITH entity, degree, COLLECT {
  MATCH (entity)<-[mention:MENTIONS]-(chunk) WHERE chunk <> here AND ($scope IS NULL OR chunk.document IN $scope)
  RETURN [chunk.id, mention.start, mention.count, chunk.document = here.document] ORDER BY mention.start, chunk.id
} AS chunks
RETURN entity.id AS entity, entity.name AS name, degree,
       chunks[..$limit] + [chunk IN chunks[$limit..] WHERE chunk[0] IN $open] AS chunks
