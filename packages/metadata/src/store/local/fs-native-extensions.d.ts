// The last version that runs on Node 20 has no types.
declare module 'fs-native-extensions' {
  /** False if another open file holds the lock. Closing the file releases it. */
  export function tryLock(fd: number): boolean;
}
