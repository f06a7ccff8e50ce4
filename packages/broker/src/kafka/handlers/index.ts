import type { Handler } from '../handler.ts';
import { apiVersions } from './api-versions.ts';
import { metadata } from './metadata.ts';

export const HANDLERS: readonly Handler[] = [
  // Connecting
  apiVersions,
  metadata,
];
