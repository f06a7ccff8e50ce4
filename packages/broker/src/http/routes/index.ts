import type { Route } from '../route.ts';
import { describeCluster } from './cluster.ts';
import { live, ready } from './health.ts';
import { openApiRoute } from './openapi.ts';
import { readRecords } from './read-records.ts';
import { alterTopic, createTopic, deleteTopic, describeTopic, listTopics } from './topics.ts';
import { writeRecords } from './write-records.ts';

const API_ROUTES = [
  live,
  ready,
  describeCluster,
  listTopics,
  createTopic,
  describeTopic,
  alterTopic,
  deleteTopic,
  writeRecords,
  readRecords,
];

export const ROUTES: readonly Route[] = [...API_ROUTES, openApiRoute(API_ROUTES)];
