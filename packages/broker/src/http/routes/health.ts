import { HighwaterError } from '@highwater/protocol';
import * as Type from 'typebox';
import { defineRoute } from '../route.ts';

const Health = Type.Object({ status: Type.String() }, { description: 'It is.' });

export const live = defineRoute({
  method: 'GET',
  url: '/health/live',
  schema: { operationId: 'checkLive', summary: 'Whether the process is running', response: { 200: Health } },
  handle: () => ({ status: 'live' }),
});

export const ready = defineRoute({
  method: 'GET',
  url: '/health/ready',
  schema: {
    operationId: 'checkReady',
    summary: 'Whether this broker is able to serve',
    response: { 200: Health },
  },
  handle(_call, { api }) {
    const reason = api.whyNotReady();
    if (reason !== undefined) throw new HighwaterError('BROKER_NOT_AVAILABLE', reason);
    return { status: 'ready' };
  },
});
