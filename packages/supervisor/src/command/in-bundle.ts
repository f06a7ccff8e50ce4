import { fileURLToPath } from 'node:url';

/** The path of the `highwater` command, which the build puts next to every chunk. */
export const COMMAND_PATH = fileURLToPath(new URL('highwater.cjs', import.meta.url));
