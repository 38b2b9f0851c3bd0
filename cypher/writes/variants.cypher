UNWIND $rows AS row
CREATE (variant:KgVariant {kg_project: $project})
SET variant += row.properties
FOREACH (id IN row.keys |
  MERGE (key:KgKey {kg_project: $project, id: id})
  CREATE (variant)-[:KG_HAS_KEY]->(key))
WITH variant, row WHERE row.vector IS NOT NULL
CALL db.create.setNodeVectorProperty(variant, $property, row.vector)
