MATCH (:Entity {kg_project: $project, id: $id})-[fact {kg_project: $project}]-(:Entity)
WHERE ($type = '' OR type(fact) = $type) AND ($scope IS NULL OR any(source IN fact.sources WHERE source IN $scope))
RETURN startNode(fact).id AS source, type(fact) AS edge, endNode(fact).id AS target,
       CASE WHEN $scope IS NULL THEN fact.ended END AS ended
ORDER BY fact.statements DESC, fact.confidence DESC, edge, source, target LIMIT $limit
