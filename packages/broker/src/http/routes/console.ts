import type { Route } from '../route.ts';

export const CONSOLE_ROUTES: readonly Route[] = [];
