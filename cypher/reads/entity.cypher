MATCH (entity:Entity {kg_project: $project, id: $id})
RETURN entity.aliases AS aliases, entity.description AS description, entity.properties AS properties,
  COLLECT {
    MATCH (entity)<-[:KG_OF]-(variant)<-[named:KG_NAMES]-(document)
    WITH named, document, variant ORDER BY document.id, named.start
    RETURN named {.mentions, .joins, document: document.id, profile: variant.profile}
  } AS sources,
  COLLECT {
    MATCH (entity)<-[:KG_OF]-(one)-[link:KG_LINK {outcome: 'joined'}]->(other)
    RETURN {names: [one.name, other.name], score: link.score, reason: link.reason}
    ORDER BY link.score DESC, one.name, other.name
  } AS links,
  COLLECT {
    MATCH (entity)-[fact {kg_project: $project}]-(other:Entity)
    WITH fact ORDER BY type(fact), other.name
    RETURN fact {.confidence, .quotes, .sources, .valid_from, .valid_to, .ended, type: type(fact),
                 source: startNode(fact).name, source_id: startNode(fact).id,
                 target: endNode(fact).name, target_id: endNode(fact).id}
  } AS facts
