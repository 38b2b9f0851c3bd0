"""Turn documents into a Neo4j knowledge graph in which every fact keeps its quote."""

from kgbuilder.api import KnowledgeGraph
from kgbuilder.errors import KGBuilderError
from kgbuilder.ingestion.report import Report
from kgbuilder.records import Record

__all__ = ["KGBuilderError", "KnowledgeGraph", "Record", "Report"]
