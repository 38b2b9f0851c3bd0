UNWIND $ids AS id
MATCH (variant:KgVariant {kg_project: $project, id: id})
RETURN id, variant.profile AS profile,
       [(variant)-[:KG_OF]->(entity) | entity.id][0] AS entity,
       COUNT { (variant)<-[:KG_NAMES]-() } AS documents,
       [(variant)-[link:KG_SAME_AS]-(other) | [other.id, link.score, link.reason]] AS links
