import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { COMMAND_PATH } from '@highwater/supervisor';
import { expect } from 'vitest';
import { highwater, launch, temporaryDirectory } from './commands.ts';

/** Runs the tools against a cluster. Spaces separate a command's words. */
export function toolsFor(bootstrap: () => string) {
  const argsOf = (command: string) => [...command.split(' '), '--bootstrap-server', bootstrap()];
  const start = (command: string) => highwater(argsOf(command));
  /** In the script, "$@" is the tool. */
  const inShell = (script: string, command: string, cwd?: string) =>
    launch(
      'bash',
      ['-o', 'pipefail', '-c', script, 'bash', process.execPath, COMMAND_PATH, ...argsOf(command)],
      { cwd },
    );
  return {
    start,
    inShell,
    withInput(input: string | Buffer, command: string) {
      const cwd = temporaryDirectory();
      writeFileSync(join(cwd, 'input'), input);
      return inShell('exec "$@" < input', command, cwd).ended;
    },
    async output(command: string) {
      const { code, stdout, stderr } = await start(command).ended;
      expect(code, stderr).toBe(0);
      return stdout;
    },
    async expectFailure(command: string, message: string | RegExp) {
      const { code, stderr } = await start(command).ended;
      expect(stderr).toMatch(message);
      expect(stderr).not.toMatch(/^\s+at /m);
      expect(code).toBe(1);
    },
  };
}
