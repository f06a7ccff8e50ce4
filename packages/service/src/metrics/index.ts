export * from './durations.ts';
export * from './metric.ts';
export * from './traffic.ts';
