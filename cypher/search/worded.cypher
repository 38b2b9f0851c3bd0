CALL db.index.fulltext.queryNodes($text_index, $words) YIELD node, score
WHERE $scope IS NULL OR node.document IN $scope
RETURN node.id AS id, score LIMIT $limit
