// As with vectors, each project has its own: another's words must not sway its scores.
CREATE FULLTEXT INDEX {{index}} IF NOT EXISTS FOR (n:Chunk) ON EACH [n.{{property}}]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}}
