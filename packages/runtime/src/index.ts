export * from './clock.ts';
export * from './collections.ts';
export * from './cpu-throttle.ts';
export * from './logger.ts';
export * from './notifier.ts';
export * from './random.ts';
export * from './serial-queue.ts';
