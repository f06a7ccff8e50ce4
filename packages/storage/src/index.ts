export type { DiskSpace } from '@highwater/os';
export * from './contract.ts';
export { type LogDirectoryOptions, openLogDirectory } from './directory/open-log-directory.ts';
export type { Disk } from './disk/disk.ts';
export { meteredNodeDisk, nodeDisk } from './disk/node-disk.ts';
export { dumpFile } from './dump-file.ts';
export { DiskFullError, LogDamagedError, LogFailedError } from './errors.ts';
export { mayRemoveMore } from './log/removal-preview.ts';
export { matchAborted } from './segment/find-aborted.ts';
