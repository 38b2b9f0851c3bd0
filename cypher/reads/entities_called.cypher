// An id beats a name, and that an alias.
MATCH (entity:Entity {kg_project: $project}) WHERE entity.id IS NOT NULL
WITH entity, CASE
  WHEN entity.id = $id THEN 0
  WHEN entity.name = $name THEN 1
  WHEN toLower(entity.name) = toLower($name) THEN 2
  WHEN any(alias IN entity.aliases WHERE toLower(alias) = toLower($name)) THEN 3
END AS rank WHERE rank IS NOT NULL
WITH rank, collect(entity) AS entities ORDER BY rank LIMIT 1
UNWIND entities AS entity
CALL (entity) {
  MATCH (entity)<-[:KG_OF]-()<-[:KG_NAMES]-(document)
  RETURN count(DISTINCT document) AS documents, min(document.id) AS first_document
}
RETURN entity.id AS id, entity.name AS name, entity.type AS type, documents, first_document,
       EXISTS { (entity)<-[:KG_OF]-(variant) WHERE variant.known IS NOT NULL } AS known
ORDER BY documents DESC, id
