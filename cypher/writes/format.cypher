MERGE (format:KgFormat {id: 'kgbuilder'})
SET format.version = CASE WHEN format.version > $version THEN format.version ELSE $version END
