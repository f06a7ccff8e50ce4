import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { nodeDisk } from '../src/disk/node-disk.ts';

test.runIf(process.platform === 'linux')(
  "space is counted in the file system's fragments, however large a transfer it prefers",
  () => {
    const fragmentBytes = Number(execFileSync('stat', ['-f', '-c', '%S', tmpdir()]));
    const statfs = vi.spyOn(fs, 'statfsSync');
    onTestFinished(() => statfs.mockRestore());
    statfs.mockReturnValue({ bsize: 256 * fragmentBytes, blocks: 1000, bavail: 10 } as never);
    expect(nodeDisk.spaceNow(tmpdir())).toEqual({
      freeBytes: 10 * fragmentBytes,
      totalBytes: 1000 * fragmentBytes,
    });
  },
);
