CALL db.index.vector.queryNodes($vector_index, $limit, $vector) YIELD node
RETURN node.id AS id
