UNWIND $ids AS id
MATCH (variant:KgVariant {kg_project: $project, id: id})
WITH variant, id, [(variant)-[link:KG_LINK]-(other) | [other.id, link.outcome, link.score, link.reason]] AS links
RETURN id, links, variant.profile AS profile,
       [(variant)-[:KG_OF]->(entity) | entity.id][0] AS entity,
       COUNT { (variant)<-[:KG_NAMES]-() } AS documents,
       CASE links WHEN [] THEN [] ELSE COLLECT {
         MATCH (variant)<-[named:KG_NAMES]-(document)
         RETURN [named.neighbours, named.words, [document.id]] LIMIT $documents
       } END AS context
