import { HighwaterError } from '@highwater/protocol';
import { Health } from '@highwater/protocol/http';
import { defineRoute, type Route } from '../route.ts';

export const HEALTH_ROUTES: readonly Route[] = [
  defineRoute({
    method: 'GET',
    url: '/health/live',
    operationId: 'checkLive',
    summary: 'Whether the process is running',
    response: { 200: Health },
    handle: () => ({ status: 'live' }),
  }),

  defineRoute({
    method: 'GET',
    url: '/health/ready',
    operationId: 'checkReady',
    summary: 'Whether this broker is able to serve',
    response: { 200: Health },
    handle(_call, { api }) {
      const reason = api.whyNotReady();
      if (reason !== undefined) throw new HighwaterError('BROKER_NOT_AVAILABLE', reason);
      return { status: 'ready' };
    },
  }),
];
