export { type DiskSpace, diskSpace } from './disk-space.ts';
export { type FileLock, tryLockFile } from './file-lock.ts';
