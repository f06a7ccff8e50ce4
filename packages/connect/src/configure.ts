// Turns the keys of a connector's properties file into options. Only `highwater connect` uses this entry point.
import { Connection, checkTopicName } from '@highwater/client/internal';
import { fileSink } from './file/file-sink.ts';
import { fileSource, MAX_LINE_BYTES } from './file/file-source.ts';
import { httpHeaderFault, httpSink, httpUrlFault } from './http/http-sink.ts';
import {
  headerColumnFault,
  ONE_TABLE,
  type OutboxOptions,
  outboxTopicFault,
} from './postgres/outbox/options.ts';
import {
  postgresSource,
  postgresUrlFault,
  slotNameFault,
  topicPatternFault,
} from './postgres/postgres-source.ts';
import type { SinkOptions } from './runtime/run-sink.ts';
import { connectorNameFault } from './runtime/worker.ts';
import type { Connector, Settings, WorkerOptions } from './types.ts';

export { describe, isNamed } from './runtime/worker.ts';

/** Returns what is wrong with a setting's text, if anything. */
type Check = (text: string) => string | undefined;

/** The connectors that a properties file can name. Values are checked here so that each fault names its key. */
export const BUILT_IN: Record<string, { kind: 'source' | 'sink'; create: Connector }> = {
  'postgres-source': {
    kind: 'source',
    create(settings) {
      const isOutbox = settings.oneOf('mode', ['tables', 'outbox'], 'tables') === 'outbox';
      const outbox = outboxSettings(settings);
      if (!isOutbox && Object.values(outbox).some(Boolean))
        settings.refuse('mode', 'The outbox.* keys need mode=outbox.');
      const tables = settings.list('tables');
      if (isOutbox && tables.length > 1) settings.refuse('tables', ONE_TABLE);
      return postgresSource({
        url: checked(settings, 'url', postgresUrlFault, settings.secret('url')),
        tables,
        outbox: isOutbox ? outbox : undefined,
        topic: checked(
          settings,
          'topic',
          isOutbox ? outboxTopicFault : topicPatternFault,
          settings.optional('topic'),
        ),
        partitions: settings.integer('topic.partitions', { min: 1 }, 1),
        slot: checked(settings, 'slot', slotNameFault, settings.optional('slot')),
        publication: checked(settings, 'publication', slotNameFault, settings.optional('publication')),
        snapshotId: settings.optional('snapshot.id'),
      });
    },
  },
  'file-source': {
    kind: 'source',
    create(settings) {
      const format = settings.oneOf('format', ['ndjson', 'text'], 'ndjson');
      const keyField = settings.optional('key.field');
      if (keyField && format === 'text') settings.refuse('key.field', 'It needs format=ndjson.');
      return fileSource({
        path: settings.path('file'),
        topic: checked(settings, 'topic', topicFault, settings.text('topic')),
        format,
        keyField: format === 'text' ? undefined : keyField,
        maxLineBytes: settings.integer('max.line.bytes', { min: 1, max: MAX_LINE_BYTES }, 1_000_000),
        rotationWaitMs: settings.integer('rotation.wait.ms', { min: 1 }, 2_000),
      });
    },
  },
  'file-sink': {
    kind: 'sink',
    create: (settings) =>
      fileSink({
        path: settings.path('file'),
        format: settings.oneOf('format', ['value', 'record'], 'value'),
      }),
  },
  'http-sink': {
    kind: 'sink',
    create(settings) {
      const headers = settings.secrets('header.');
      for (const [name, value] of Object.entries(headers))
        checked(settings, `header.${name}`, () => httpHeaderFault(name, value), value);
      return httpSink({
        url: checked(settings, 'url', httpUrlFault, settings.secret('url')),
        headers,
        timeoutMs: settings.integer('timeout.ms', { min: 1 }, 30_000),
      });
    },
  },
};

function outboxSettings(settings: Settings): OutboxOptions {
  const listOf = (key: string): string[] | undefined =>
    settings.optional(key) ? settings.list(key).map((item) => item.replaceAll('"', '')) : undefined;
  const columnOf = (key: string): string | undefined => settings.optional(key)?.replace(/^"(.*)"$/, '$1');
  return {
    routeColumn: columnOf('outbox.route.column'),
    keyColumn: columnOf('outbox.key.column'),
    payloadColumn: columnOf('outbox.payload.column'),
    headersColumn: columnOf('outbox.headers.column'),
    headerColumns: listOf('outbox.header.columns')?.map((entry) =>
      checked(settings, 'outbox.header.columns', headerColumnFault, entry),
    ),
    existingRows: settings.optional('outbox.existing.rows')
      ? settings.oneOf('outbox.existing.rows', ['send', 'skip'])
      : undefined,
    orderColumns: listOf('outbox.order.columns'),
    skipRows: listOf('outbox.skip.rows'),
  };
}

export function workerSettings(
  settings: Settings,
  { auth, tls }: Pick<WorkerOptions, 'auth' | 'tls'>,
): WorkerOptions {
  // With a login there is no default address, so that a password goes only to a broker that the file names.
  const addresses = settings.text('bootstrap.servers', auth ? undefined : 'localhost:9092');
  const bootstrapFault = faultOf((bootstrap) => new Connection({ bootstrap, tls: Boolean(tls) }).close());
  return {
    auth,
    tls,
    name: checked(settings, 'name', connectorNameFault, settings.text('name')),
    bootstrap: checked(settings, 'bootstrap.servers', bootstrapFault, addresses),
    deadLetterTopic: checked(
      settings,
      'dead.letter.topic',
      topicFault,
      settings.optional('dead.letter.topic'),
    ),
    sessionTimeoutMs: settings.integer('session.timeout.ms', { min: 1 }, 10_000),
    maxBackoffMs: settings.integer('retry.backoff.max.ms', { min: 1 }, 30_000),
  };
}

export function sinkSettings(settings: Settings): Pick<SinkOptions, 'topics' | 'from'> {
  const topics = settings.list('topics').map((topic) => checked(settings, 'topics', topicFault, topic));
  if (topics.some((topic) => topic === settings.optional('dead.letter.topic')))
    settings.refuse('dead.letter.topic', 'A sink cannot read its own dead letters.');
  return { topics, from: settings.oneOf('from', ['earliest', 'latest'], 'earliest') };
}

function checked<Text extends string | undefined>(
  settings: Settings,
  key: string,
  check: Check,
  text: Text,
): Text {
  const fault = text && check(text);
  if (fault) settings.refuse(key, fault);
  return text;
}

/** Makes a check out of a function that throws for bad text. */
function faultOf(use: (text: string) => unknown): Check {
  return (text) => {
    try {
      return void use(text);
    } catch (error) {
      return (error as Error).message;
    }
  };
}

const topicFault = faultOf(checkTopicName);
