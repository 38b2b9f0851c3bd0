UNWIND $keys AS key
MATCH (:KgKey {kg_project: $project, id: key})<-[:KG_HAS_KEY]-(variant)
RETURN key, variant.profile AS profile
