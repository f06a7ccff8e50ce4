import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { type Endpoint, formatAddress } from '@highwater/config';
import { messageOf, StartupError } from '@highwater/protocol';
import type { Logger } from '@highwater/runtime';
import { METRICS_CONTENT_TYPE } from './metric.ts';
import type { ServiceMetrics } from './service-metrics.ts';

const MAX_CONNECTIONS = 64;
const IDLE_TIMEOUT_MS = 10_000;

interface Answer {
  readonly status: number;
  readonly body: string;
  readonly headers?: Readonly<Record<string, string>>;
}

/** Serves the metrics and the health checks for as long as the process runs, without keeping it running. */
export async function listenForScrapes(
  endpoint: Endpoint,
  metrics: ServiceMetrics,
  logger: Logger,
): Promise<Server> {
  const limits = {
    headersTimeout: IDLE_TIMEOUT_MS,
    requestTimeout: IDLE_TIMEOUT_MS,
    connectionsCheckingInterval: IDLE_TIMEOUT_MS / 2,
  };
  const server = createServer(limits, async (request, response) => {
    const { status, body, headers } = await answer(request, metrics).catch((err: unknown): Answer => {
      logger.error({ err }, 'a scrape failed');
      return { status: 500, body: "The scrape failed. The service's log has the cause.\n" };
    });
    response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8', ...headers }).end(body);
  });
  server.maxConnections = MAX_CONNECTIONS;
  server.setTimeout(IDLE_TIMEOUT_MS);
  try {
    await once(server.listen(endpoint.port, endpoint.host || undefined), 'listening');
  } catch (cause) {
    throw new StartupError(
      `Cannot listen on ${formatAddress(endpoint)}, which is set by metrics.listener: ${messageOf(cause)}.`,
      { cause },
    );
  }
  server.on('error', (err) => logger.warn({ err }, 'cannot accept a connection for metrics'));
  return server.unref();
}

async function answer({ method, url = '' }: IncomingMessage, metrics: ServiceMetrics): Promise<Answer> {
  if (method !== 'GET' && method !== 'HEAD')
    return { status: 405, body: 'This port takes only GET and HEAD.\n', headers: { allow: 'GET, HEAD' } };
  const { health } = metrics;
  switch (url.split('?', 1)[0]) {
    case '/metrics':
      return { status: 200, body: await metrics.scrape(), headers: { 'content-type': METRICS_CONTENT_TYPE } };
    case '/health/live':
      return verdict('live', undefined);
    case '/health/ready':
      return verdict('ready', health.whyNotReady());
    case '/health/in-sync':
      return verdict('in sync', health.whyNotReady() ?? health.whyNotInSync?.());
    default:
      return {
        status: 404,
        body: 'This port has only /metrics, /health/live, /health/ready and /health/in-sync.\n',
      };
  }
}

function verdict(success: string, reason: string | undefined): Answer {
  return { status: reason === undefined ? 200 : 503, body: `${reason ?? success}\n` };
}
