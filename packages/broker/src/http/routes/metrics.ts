import type { Route } from '../route.ts';

export const METRICS_ROUTES: readonly Route[] = [];
