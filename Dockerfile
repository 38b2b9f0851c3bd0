FROM python:3.12-slim

COPY pyproject.toml README.md LICENSE /src/
COPY kgbuilder /src/kgbuilder
COPY cypher /src/cypher
COPY prompts /src/prompts
RUN pip install --no-cache-dir "uv>=0.8" \
    && uv pip install --system --no-cache --compile-bytecode --torch-backend cpu "/src[openai,anthropic,gemini,ollama]" \
    && useradd --create-home --uid 1000 kgbuilder

# A volume here keeps the cache, the ledger and the downloaded models.
USER 1000
WORKDIR /home/kgbuilder
ENV HOME=/home/kgbuilder HF_HUB_DISABLE_TELEMETRY=1
ENTRYPOINT ["kgbuilder"]
