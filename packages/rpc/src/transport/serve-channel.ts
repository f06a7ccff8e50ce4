import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { HighwaterError } from '@highwater/protocol';
import type { Logger } from '@highwater/runtime';
import { CHANNEL_PROTOCOL } from './channel-message.ts';
import type { ChannelAcceptor, ChannelListener } from './contract.ts';
import type { Credential } from './credential.ts';
import { SECRET_HEADER } from './frame.ts';
import { SocketChannel } from './socket-channel.ts';

interface ChannelServer {
  readonly credential: Credential;
  readonly logger: Logger;
  /** The acceptors, by URL path. */
  readonly acceptors: ReadonlyMap<string, ChannelAcceptor<object, object>>;
}

/** Answers an HTTP upgrade request, and serves the connection as a channel if the caller is trusted. */
export function serveChannel(request: IncomingMessage, socket: Duplex, server: ChannelServer): void {
  const { credential, logger, acceptors } = server;
  const presented = String(request.headers[SECRET_HEADER] ?? '');
  const accept = request.headers.upgrade === CHANNEL_PROTOCOL ? acceptors.get(`${request.url}`) : undefined;
  const isTrusted = credential.whyRefused(presented) === undefined;
  if (!isTrusted || !accept) {
    socket.on('error', () => {});
    socket.end(responseHead(isTrusted ? 404 : 403, 'content-length: 0'), () => socket.destroy());
    return;
  }

  let checkedAgainst = credential.text;
  let listener: ChannelListener<object> | undefined;
  const channel: SocketChannel = new SocketChannel({
    onMessage(message, payload): void {
      // The cluster's secret can be replaced while a channel is open.
      const refusal = checkedAgainst === credential.text ? undefined : credential.whyRefused(presented);
      if (refusal) throw new HighwaterError('CLUSTER_AUTHORIZATION_FAILED', refusal);
      checkedAgainst = credential.text;
      listener ??= accept(channel);
      listener.onMessage(message, payload);
    },
    onClose(cause): void {
      if (!(cause instanceof HighwaterError))
        logger.error({ err: cause, route: request.url }, 'An internal channel failed');
      listener?.onClose(cause);
    },
  });
  channel.attach(socket);
  socket.write(responseHead(101, `connection: upgrade\r\nupgrade: ${CHANNEL_PROTOCOL}`));
  socket.on('data', (chunk: Buffer) => channel.receive(chunk));
}

function responseHead(status: number, headers: string): string {
  return `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n`;
}
