MATCH (variant:KgVariant {kg_project: $project}) WHERE variant.id IS NOT NULL
MATCH (one)<-[:KG_OF]-(variant)-[link:KG_LINK {outcome: 'review'}]->(second)-[:KG_OF]->(other)
WITH link, CASE WHEN one.id < other.id THEN [[one, variant], [other, second]] ELSE [[other, second], [one, variant]] END
  AS ends ORDER BY link.score DESC, link.reason
WITH ends[0][0] AS one, ends[1][0] AS other, collect({link: link, ends: ends})[0] AS best
CALL (best) {
  UNWIND best.ends AS end
  WITH end[0] AS entity, end[1] AS variant
  RETURN collect(entity {.id, .name, .type, example: COLLECT {
    MATCH (variant)<-[named:KG_NAMES]-(document) WITH named, document ORDER BY document.id LIMIT 1
    WITH document, CASE WHEN named.start > $reach THEN named.start - $reach ELSE 0 END AS start
    RETURN {document: document.id, text: substring(document.text, start, 2 * $reach)}
  }[0]}) AS entities
}
RETURN entities, best.link.score AS score, best.link.reason AS reason ORDER BY score DESC, one.name, other.name
