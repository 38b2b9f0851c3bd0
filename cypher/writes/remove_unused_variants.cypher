UNWIND $ids AS id
MATCH (variant:KgVariant {kg_project: $project, id: id}) WHERE NOT EXISTS { (variant)<-[:KG_NAMES]-() }
WITH collect({
  node: variant, id: id,
  entity: [(variant)-[:KG_OF]->(entity) | entity.id][0],
  linked: [(variant)-[:KG_LINK]-(other) | other.id],
  keys: [(variant)-[:KG_HAS_KEY]->(key) | key]
}) AS unused
CALL (unused) { UNWIND unused AS gone WITH gone.node AS variant DETACH DELETE variant }
CALL (unused) {
  UNWIND unused AS gone
  UNWIND gone.keys AS key
  WITH DISTINCT key WHERE NOT EXISTS { (key)<-[:KG_HAS_KEY]-() }
  DELETE key
}
UNWIND unused AS gone
RETURN gone.id AS id, gone.entity AS entity, gone.linked AS linked
