import type { Route } from '../route.ts';
import { createAcls, deleteAcls, listAcls } from './acls.ts';
import { describeBrokerConfig, describeCluster } from './cluster.ts';
import { CONSOLE_ROUTES } from './console.ts';
import { electLeader } from './election.ts';
import { deleteGroup, describeGroup, listGroups, resetOffsets } from './groups.ts';
import { live, ready } from './health.ts';
import { commit, heartbeat, leave, poll } from './members.ts';
import { METRICS_ROUTES } from './metrics.ts';
import { MOVE_ROUTES } from './moves.ts';
import { openApiRoute } from './openapi.ts';
import { readRecords } from './read-records.ts';
import { streamRecords } from './stream-records.ts';
import {
  alterTopic,
  createTopic,
  deleteTopic,
  describeTopic,
  describeTopicConfig,
  listTopics,
  prepareWrites,
} from './topics.ts';
import { transact } from './transact.ts';
import { deleteUser, listUsers, setPassword, whoAmI } from './users.ts';
import { writeRecords } from './write-records.ts';

const API_ROUTES = [
  live,
  ready,
  describeCluster,
  describeBrokerConfig,
  listTopics,
  createTopic,
  describeTopic,
  alterTopic,
  deleteTopic,
  describeTopicConfig,
  electLeader,
  prepareWrites,
  writeRecords,
  transact,
  readRecords,
  streamRecords,
  poll,
  commit,
  heartbeat,
  leave,
  listGroups,
  describeGroup,
  deleteGroup,
  resetOffsets,
  whoAmI,
  listUsers,
  setPassword,
  deleteUser,
  listAcls,
  createAcls,
  deleteAcls,
  ...MOVE_ROUTES,
  ...METRICS_ROUTES,
];

const openApi = openApiRoute(API_ROUTES);

export const ROUTES: readonly Route[] = [...API_ROUTES, openApi, ...CONSOLE_ROUTES];

/** Those that need no login. They show nothing of the cluster. */
export const OPEN_ROUTES: ReadonlySet<Route> = new Set([live, ready, openApi, ...CONSOLE_ROUTES]);
