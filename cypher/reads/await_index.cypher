CALL db.awaitIndex($index, 300)
