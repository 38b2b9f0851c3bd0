CALL () {
  MATCH (entity:Entity {kg_project: $project, id: $id}) RETURN entity
  UNION
  MATCH (:KgKey {kg_project: $project, id: $key})<-[:KG_HAS_KEY]-()-[:KG_OF]->(entity) RETURN entity
}
WITH entity, COLLECT {
  MATCH (entity)<-[mention:MENTIONS]-(chunk) WHERE $scope IS NULL OR chunk.document IN $scope
  RETURN chunk.id ORDER BY mention.count DESC, mention.start LIMIT 3
} AS chunks WHERE chunks <> []
// Aliases may come from documents that a filter leaves out.
RETURN entity.id AS id, entity.name AS name, entity.type AS type, chunks,
       CASE WHEN $scope IS NULL THEN entity.aliases[..10] ELSE [] END AS aliases
ORDER BY COUNT { (entity)<-[:MENTIONS]-() } DESC, id LIMIT 10
