// Every route of the HTTP front. ../route.ts says how to add one.

import { SCHEMA_ROUTES } from '../registry/schema-routes.ts';
import { SETTING_ROUTES } from '../registry/setting-routes.ts';
import { SUBJECT_ROUTES } from '../registry/subject-routes.ts';
import type { Route } from '../route.ts';
import { ACL_ROUTES } from './acls.ts';
import { CLUSTER_ROUTES } from './cluster.ts';
import { CONSOLE_ROUTES } from './console.ts';
import { GROUP_ROUTES } from './groups.ts';
import { HEALTH_ROUTES } from './health.ts';
import { MEMBER_ROUTES } from './members.ts';
import { METRICS_ROUTES } from './metrics.ts';
import { MOVE_ROUTES } from './moves.ts';
import { openApiRoute } from './openapi.ts';
import { QUEUE_ROUTES } from './queues.ts';
import { readRecords } from './read-records.ts';
import { streamRecords } from './stream-records.ts';
import { TOPIC_ROUTES } from './topics.ts';
import { transact } from './transact.ts';
import { USER_ROUTES } from './users.ts';
import { writeRecords } from './write-records.ts';

/** The routes that /openapi.json describes, in the order in which it lists them. */
const API_ROUTES = [
  ...HEALTH_ROUTES,
  ...CLUSTER_ROUTES,
  ...TOPIC_ROUTES,
  writeRecords,
  transact,
  readRecords,
  streamRecords,
  ...MEMBER_ROUTES,
  ...GROUP_ROUTES,
  ...QUEUE_ROUTES,
  ...USER_ROUTES,
  ...ACL_ROUTES,
  ...MOVE_ROUTES,
  ...METRICS_ROUTES,
];

const openApi = openApiRoute(API_ROUTES);

/** These follow Confluent's API, with its own errors and content types, so /openapi.json leaves them out. */
const REGISTRY_ROUTES = [...SUBJECT_ROUTES, ...SCHEMA_ROUTES, ...SETTING_ROUTES];

export const ROUTES: readonly Route[] = [...API_ROUTES, ...REGISTRY_ROUTES, openApi, ...CONSOLE_ROUTES];

/** The routes that need no login. They must show nothing of the cluster. */
export const OPEN_ROUTES: ReadonlySet<Route> = new Set([...HEALTH_ROUTES, openApi, ...CONSOLE_ROUTES]);
