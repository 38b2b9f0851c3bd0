"""The prompt tokens that each library sends for the same chunks: messages and the reply's schema together."""

import asyncio
import json
import logging
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from graphiti_core import Graphiti
from graphiti_core.cross_encoder.client import CrossEncoderClient
from graphiti_core.embedder.client import EmbedderClient
from graphiti_core.llm_client.config import LLMConfig
from graphiti_core.llm_client.openai_generic_client import OpenAIGenericClient
from graphiti_core.nodes import EpisodeType
from langchain_core.documents import Document
from langchain_experimental.graph_transformers import LLMGraphTransformer
from langchain_openai import ChatOpenAI
from neo4j_graphrag.components.entity_relation_extractor import LLMEntityRelationExtractor
from neo4j_graphrag.components.schema import GraphSchema
from neo4j_graphrag.components.types import TextChunk
from neo4j_graphrag.llm import OpenAILLM
from pydantic import create_model

from benchmarks.speed import rig
from benchmarks.speed.endpoint import MODEL, Endpoint, own_reply, reading
from kgbuilder import KnowledgeGraph, Record
from kgbuilder.models.embeddings import Embedder
from kgbuilder.models.hub import load_tokenizer
from kgbuilder.reading.segments import chunks
from kgbuilder.schema import built_in_schema
from kgbuilder.store.project import DEFAULT_EMBEDDING_MODEL

CHARACTERS, CHUNK_SIZE = 60_000, 2000
TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
KIND = "MENTIONED_WITH"


def measure(novel):
    for noisy in ("graphiti_core", "asyncio"):  # Graphiti logs each index that exists, and each client it leaves open.
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
    text, tokenizer, endpoint = novel.read_text()[:CHARACTERS], load_tokenizer(TOKENIZER), Endpoint()
    parts = [chunk.text for chunk in chunks(Record(id="novel", text=text), CHUNK_SIZE)]

    def cost(run):
        endpoint.requests.clear()
        assert run(), "It found no facts, so it did not understand the replies."
        sent = [
            piece
            for request in endpoint.requests
            for piece in (
                *(message["content"] for message in request["messages"]),
                *(json.dumps(request[k], separators=(",", ":")) for k in ("response_format", "tools") if k in request),
            )
        ]
        tokens = sum(len(tokenizer.encode(piece, verbose=False)) for piece in sent)
        return {"calls": len(endpoint.requests), "tokens per 1,000 words": round(1000 * tokens / len(text.split()))}

    with rig.neo4j() as server:
        # A schema needs at least one type.
        (fewest := Path("open.yaml")).write_text("{entities: [Thing], open: true}")
        figures = {
            f"{mode}, {types}": cost(partial(_ours, endpoint, text, mode, schema))
            for mode in ("single_pass", "langgraph")
            for types, schema in (("the same types", None), ("no types", fewest))
        }
        for name, peer in (
            ("neo4j-graphrag", _graphrag),
            ("LLMGraphTransformer", _transformer),
            ("Graphiti", partial(_graphiti, server)),
        ):
            figures[f"{name}, the same types"] = cost(partial(peer, endpoint, parts, built_in_schema()))
            figures[f"{name}, no types"] = cost(partial(peer, endpoint, parts, None))
    return figures


def _ours(endpoint, text, mode, schema):
    endpoint.reply = own_reply
    graph = KnowledgeGraph(model=MODEL, pipeline_mode=mode, schema_file=schema, chunk_size=CHUNK_SIZE, cache=False)
    return next(graph.extract(Document(text))).relations


def _triples(schema):
    every = list(schema.entities)
    return [
        (a, kind, b)
        for kind, spec in schema.relations.items()
        for a in spec.source or every
        for b in spec.target or every
    ]


def _graphrag(endpoint, parts, schema):
    given = GraphSchema.create_empty()
    if schema:
        given = GraphSchema(
            node_types=[
                {"label": kind, "description": spec.description, "properties": [{"name": "name", "type": "STRING"}]}
                for kind, spec in schema.entities.items()
            ],
            relationship_types=[
                {"label": kind, "description": spec.description} for kind, spec in schema.relations.items()
            ],
            patterns=_triples(schema),
        )

    async def run():
        extractor, found = LLMEntityRelationExtractor(OpenAILLM("scripted", base_url=endpoint.url)), []
        for index, text in enumerate(parts):
            names, facts = reading(text)
            nodes = [{"id": name, "label": "Person", "properties": {"name": name}} for name in names]
            edges = [{"start_node_id": a, "type": KIND, "end_node_id": b} for a, b, _ in facts]
            endpoint.reply = lambda _, reply={"nodes": nodes, "relationships": edges}: reply
            found += (await extractor.extract_for_chunk(given, "", TextChunk(text=text, index=index))).relationships
        return found

    return asyncio.run(run())


def _transformer(endpoint, parts, schema):
    allowed = {"allowed_nodes": list(schema.entities), "allowed_relationships": _triples(schema)} if schema else {}
    transformer, found = LLMGraphTransformer(ChatOpenAI(model="scripted", base_url=endpoint.url), **allowed), []
    for text in parts:
        names, facts = reading(text)
        ends = {"source_node_type": "Person", "target_node_type": "Person", "type": KIND}
        reply = {
            "nodes": [{"id": name, "type": "Person"} for name in names],
            "relationships": [{"source_node_id": a, "target_node_id": b, **ends} for a, b, _ in facts],
        }
        endpoint.reply = lambda _, reply=reply: reply
        found += transformer.process_response(Document(text)).relationships
    return found


class _Embedder(EmbedderClient):
    async def create(self, input_data):
        return (await self.create_batch([input_data] if isinstance(input_data, str) else input_data))[0]

    async def create_batch(self, input_data_list):
        return Embedder(DEFAULT_EMBEDDING_MODEL).embed(input_data_list)


class _NoReranker(CrossEncoderClient):
    async def rank(self, query, passages):
        raise AssertionError("Adding an episode reranks nothing.")


def _graphiti_reply(text, request):
    names, facts = reading(text)
    edges = [
        {"source_entity_name": a, "target_entity_name": b, "relation_type": KIND, "fact": said} for a, b, said in facts
    ]
    replies = {
        "ExtractedEntities": {"extracted_entities": [{"name": name, "entity_type_id": 0} for name in names]},
        "ExtractedEdges": {"edges": edges},
        "NodeResolutions": {"entity_resolutions": []},
        "EdgeDuplicate": {"duplicate_facts": [], "contradicted_facts": []},
        "SummarizedEntities": {"summaries": []},
    }
    return replies.get(request["response_format"]["json_schema"]["name"], {})


def _graphiti(server, endpoint, parts, schema):
    """One episode for each chunk."""
    types = {}
    if schema:
        edge_types = {kind: create_model(kind, __doc__=spec.description) for kind, spec in schema.relations.items()}
        types = {
            "entity_types": {
                kind: create_model(kind, __doc__=spec.description) for kind, spec in schema.entities.items()
            },
            "edge_types": edge_types,
            "edge_type_map": {},
        }
        for source, kind, target in _triples(schema):
            types["edge_type_map"].setdefault((source, target), []).append(kind)

    async def run():
        chat = OpenAIGenericClient(LLMConfig(api_key="none", base_url=endpoint.url, model="scripted"))
        clients = {"llm_client": chat, "embedder": _Embedder(), "cross_encoder": _NoReranker()}
        graphiti, found = Graphiti(server.uri, rig.USERNAME, server.password, **clients), []
        await graphiti.build_indices_and_constraints()
        await graphiti.driver.execute_query("MATCH (n) DETACH DELETE n")
        for index, text in enumerate(parts):
            endpoint.reply = partial(_graphiti_reply, text)
            episode = await graphiti.add_episode(
                str(index), text, "a novel", datetime.now(UTC), EpisodeType.text, **types
            )
            found += episode.edges
        await graphiti.close()
        return found

    return asyncio.run(run())
