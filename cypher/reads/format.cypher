MATCH (format:KgFormat {id: 'kgbuilder'}) RETURN format.version AS version
