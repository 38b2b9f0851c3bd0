// The most connected entities of the project, of a document or around an entity, and the facts between them.
CALL () {
  MATCH (entity:Entity {kg_project: $project}) WHERE $document IS NULL AND $entity IS NULL AND entity.id IS NOT NULL
  RETURN entity
  UNION
  MATCH (:Document {kg_project: $project, id: $document})-[:KG_NAMES]->()-[:KG_OF]->(entity) RETURN entity
  UNION
  MATCH (:Entity {kg_project: $project, id: $entity})-[*0..1 {kg_project: $project}]-(entity:Entity) RETURN entity
}
WITH entity ORDER BY coalesce(entity.id = $entity, false) DESC, COUNT { (entity)-[{kg_project: $project}]-() } DESC, entity.id
WITH count(entity) AS total, collect(entity)[..$limit] AS entities
RETURN total, [entity IN entities | entity {.id, .name, .type, .aliases, .description}] AS nodes, COLLECT {
  UNWIND entities AS source
  MATCH (source)-[fact {kg_project: $project}]->(target)
  WHERE target IN entities AND ($document IS NULL OR $document IN fact.sources)
  RETURN fact {.confidence, .ended, quotes: fact.quotes[..5], sources: fact.sources[..5], type: type(fact),
               source: source.id, target: target.id}
} AS edges
