UNWIND $rows AS row
MATCH (entity:Entity {kg_project: $project, id: row.id})
REMOVE entity:$([label IN labels(entity) WHERE label IN [entity.type, entity.type + '_'] AND label <> 'Entity'
                 AND label <> $label])
SET entity:{{label}}, entity += row
