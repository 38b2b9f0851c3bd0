# Neo4j for those with Docker. Put NEO4J_URI=bolt://127.0.0.1:7687 and a NEO4J_PASSWORD in .env.
services:
  neo4j:
    image: neo4j:5.26.30-community
    restart: unless-stopped
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD (8 characters or more) in .env}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    volumes:
      - neo4j-data:/data
    healthcheck:
      test: ["CMD", "wget", "--quiet", "--spider", "http://127.0.0.1:7474"]
      interval: 5s
      retries: 30

  # docker compose --profile sync up -d
  sync:
    profiles: [sync]
    build: .
    restart: unless-stopped
    stop_grace_period: 2m
    depends_on:
      neo4j:
        condition: service_healthy
    command: ["sync", "/documents", "--cron", "${SYNC_CRON:-0 * * * *}"]
    env_file: .env
    environment:
      NEO4J_URI: bolt://neo4j:7687
      KGBUILDER_HOME: /home/kgbuilder/.kgbuilder
    volumes:
      - ${SYNC_DOCUMENTS:-./examples}:/documents:ro
      - sync-home:/home/kgbuilder

volumes:
  neo4j-data:
  sync-home:
