MATCH (variant:KgVariant {kg_project: $project})
WHERE variant.id > $after AND EXISTS { (variant)-[:KG_LINK]-() }
RETURN variant.id AS id ORDER BY variant.kg_project, variant.id LIMIT $limit
