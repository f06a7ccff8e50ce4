export { COMMAND_PATH } from '#command';
export * from './cluster-access.ts';
export * from './cluster-layout.ts';
export * from './ensure-topics.ts';
export * from './ports.ts';
export * from './service-process.ts';
export * from './supervisor.ts';
