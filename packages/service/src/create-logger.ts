import { type DestinationStream, destination, type Logger, pino, stdTimeFunctions } from 'pino';

/**
 * Logs JSON lines, or text on a terminal. Output is unbuffered, so that the last lines before a crash are not lost.
 */
export async function createLogger(
  level: string,
  service: string,
  output?: DestinationStream,
): Promise<Logger> {
  return pino(
    {
      level,
      base: { service, pid: process.pid },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    output ?? (process.stdout.isTTY ? await readableOutput() : destination({ dest: 1, sync: true })),
  );
}

async function readableOutput(): Promise<DestinationStream> {
  const { default: pretty } = await import('pino-pretty');
  return pretty({
    sync: true,
    colorize: process.stdout.hasColors(),
    ignore: 'pid,service',
    singleLine: true,
    translateTime: 'SYS:HH:MM:ss.l',
  });
}
