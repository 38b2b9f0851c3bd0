// Every key includes kg_project, so no constraint applies to other people's nodes under the same labels.
CREATE CONSTRAINT kgbuilder_format IF NOT EXISTS FOR (n:KgFormat) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT kgbuilder_project IF NOT EXISTS FOR (n:KgProject) REQUIRE n.kg_project IS UNIQUE;
CREATE CONSTRAINT kgbuilder_source IF NOT EXISTS FOR (n:KgSource) REQUIRE (n.kg_project, n.id) IS UNIQUE;
CREATE CONSTRAINT kgbuilder_run IF NOT EXISTS FOR (n:KgRun) REQUIRE (n.kg_project, n.id) IS UNIQUE;
CREATE CONSTRAINT kgbuilder_failure IF NOT EXISTS FOR (n:KgFailure) REQUIRE (n.kg_project, n.id) IS UNIQUE;
CREATE CONSTRAINT kgbuilder_document IF NOT EXISTS FOR (n:Document) REQUIRE (n.kg_project, n.id) IS UNIQUE;
CREATE CONSTRAINT kgbuilder_chunk IF NOT EXISTS FOR (n:Chunk) REQUIRE (n.kg_project, n.id) IS UNIQUE;
CREATE CONSTRAINT kgbuilder_entity IF NOT EXISTS FOR (n:Entity) REQUIRE (n.kg_project, n.id) IS UNIQUE;
CREATE CONSTRAINT kgbuilder_variant IF NOT EXISTS FOR (n:KgVariant) REQUIRE (n.kg_project, n.id) IS UNIQUE;
CREATE CONSTRAINT kgbuilder_key IF NOT EXISTS FOR (n:KgKey) REQUIRE (n.kg_project, n.id) IS UNIQUE;
CREATE CONSTRAINT kgbuilder_decision IF NOT EXISTS FOR (n:KgDecision) REQUIRE (n.kg_project, n.id) IS UNIQUE;
CREATE INDEX kgbuilder_file IF NOT EXISTS FOR (n:Document) ON (n.kg_project, n.file);
CREATE INDEX kgbuilder_statement IF NOT EXISTS FOR ()-[r:KG_STATES]-() ON (r.kg_project, r.document)
