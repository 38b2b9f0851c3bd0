UNWIND range(0, size($vectors) - 1) AS position
CALL db.index.vector.queryNodes($index, $neighbours, $vectors[position]) YIELD node, score
// The index reports a cosine as (1 + cos) / 2.
WHERE 2 * score - 1 >= $min_cosine
RETURN position, node.profile AS profile
