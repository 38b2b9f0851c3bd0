UNWIND $ids AS id
MATCH (entity:Entity {kg_project: $project, id: id})
RETURN id,
  [(entity)<-[:KG_OF]-(variant) | [variant.profile, COUNT { (variant)<-[:KG_NAMES]-() }]] AS variants,
  COLLECT {
    MATCH (entity)<-[:KG_OF]-()<-[named:KG_NAMES]-(document)
    WHERE named.description IS NOT NULL OR named.properties IS NOT NULL
    RETURN named {.description, .properties, document: document.id} ORDER BY document.id, named.local_id
  } AS details
