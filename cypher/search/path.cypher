MATCH (source:Entity {kg_project: $project, id: $source})
MATCH (target:Entity {kg_project: $project, id: $target})
// Of the edges that touch an entity, only facts carry the project.
MATCH path = shortestPath((source)-[*..6]-(target))
WHERE all(fact IN relationships(path) WHERE fact.kg_project = $project
          AND ($scope IS NULL OR any(document IN fact.sources WHERE document IN $scope)))
UNWIND relationships(path) AS fact
RETURN startNode(fact).id AS source, type(fact) AS edge, endNode(fact).id AS target,
       CASE WHEN $scope IS NULL THEN fact.ended END AS ended
