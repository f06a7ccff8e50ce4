import { getSystemErrorMap } from 'node:util';
import koffi from 'koffi';

/** These two constants are from Linux's fcntl.h. */
const F_OFD_SETLK = 37;
const F_WRLCK = 1;

/** This is more than `struct flock` or `struct statvfs` takes, on any processor and with either C library. */
const STRUCT_BYTES = 256;

type CFunction = (...args: unknown[]) => number;

let libc: { readonly fcntl: CFunction; readonly statvfs: CFunction } | undefined;

/** Calls the C library that the process has already loaded (glibc or musl), and throws errors as Node.js does. */
function call(name: 'fcntl' | 'statvfs', path: string, ...args: unknown[]): void {
  if (!libc) {
    const library = koffi.load(null);
    libc = {
      fcntl: library.func('int fcntl(int fd, int command, ...)'),
      statvfs: library.func('int statvfs(const char *path, void *result)'),
    };
  }
  if (libc[name](...args) !== -1) return;
  const errno = -koffi.errno();
  const [code, reason] = getSystemErrorMap().get(errno) ?? ['UNKNOWN', `error ${-errno}`];
  throw Object.assign(new Error(`${code}: ${reason}, ${name} '${path}'`), { code, errno, path });
}

/** Takes an open file description lock on the whole file, or throws `EAGAIN`. */
export function lockDescriptor(fd: number, path: string): void {
  // The first field is the lock's type. With every other field zero, the lock covers the whole file.
  const flock = new Int16Array(STRUCT_BYTES / Int16Array.BYTES_PER_ELEMENT);
  flock[0] = F_WRLCK;
  call('fcntl', path, fd, F_OFD_SETLK, 'void *', flock);
}

/** The `f_frsize` of the path's file system, which Node.js 20 leaves out of its `statfs`. */
export function fragmentBytes(path: string): number {
  const result = Buffer.alloc(STRUCT_BYTES);
  call('statvfs', path, path, result);
  // The struct begins with two unsigned longs: f_bsize, and then f_frsize.
  return Number(koffi.decode(result, koffi.sizeof('unsigned long'), 'unsigned long'));
}
