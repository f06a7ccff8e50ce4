packages:
  - packages/*
  - test

catalog:
  "@bokuweb/zstd-wasm": 0.0.27
  "@bufbuild/protobuf": 2.17.0
  "@fastify/swagger": 9.9.5
  "@fontsource-variable/inter": 5.3.2
  "@node-rs/crc32": 1.10.8
  "@opentelemetry/api": 1.9.0
  "@opentelemetry/sdk-trace-node": 2.12.2
  # Later ones need Node 22.
  "@platformatic/kafka": 1.35.0
  "@valibot/to-json-schema": 1.8.1
  ajv: 8.21.0
  ajv-formats: 3.0.1
  arktype: 2.2.10
  avsc: 5.7.9
  buffer: 6.0.3
  bullmq: 6.9.0
  cli-progress: 3.12.0
  commander: 14.0.3
  crc-32: 1.2.2
  # Later ones need Node 22.
  eventsource-parser: 3.0.6
  fastest-levenshtein: 1.0.16
  fastify: 5.12.10
  ioredis: 6.2.0
  kafkajs: 2.2.4
  koffi: 3.5.0
  lmdb: 3.5.9
  lz4-napi: 2.10.0
  p-limit: 7.3.3
  pg: 8.23.1
  # Later ones need Node 22.
  pg-logical-replication: 2.5.0
  pino: 10.4.0
  pino-pretty: 13.2.0
  playwright-core: 1.66.1
  preact: 11.3.0
  prom-client: 15.1.3
  properties-file: 5.0.7
  protobufjs: 8.8.1
  selfsigned: 5.5.0
  snappy: 7.4.4
  testcontainers: 11.14.0
  text-table: 0.2.0
  tinyqueue: 3.0.0
  typebox: 1.4.9
  undici: 7.30.5
  uplot: 1.6.32
  valibot: 1.6.0
  yaml: 2.9.1
  zod: 4.6.7

catalogs:
  bundled:
    # The API ignores an SDK that was registered through an older API than itself, so the libraries bundle the oldest.
    "@opentelemetry/api": 1.0.4

overrides:
  # pino-pretty's dependency. Later ones need Node 22.
  strip-json-comments: 5.0.3
