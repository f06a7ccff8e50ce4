import type { Route } from '../route.ts';

export const MOVE_ROUTES: readonly Route[] = [];
