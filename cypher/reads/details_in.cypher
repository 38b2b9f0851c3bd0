UNWIND $rows AS row
UNWIND row.documents AS id
MATCH (:Document {kg_project: $project, id: id})-[named:KG_NAMES]->(variant)
WHERE [(variant)-[:KG_OF]->(entity) | entity.id] = [row.id]
RETURN variant.id AS variant, id AS document, named.start AS position,
       named.description AS description, named.properties AS properties
