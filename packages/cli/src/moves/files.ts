import { readFile } from 'node:fs/promises';
import { isWholeNumber } from '@highwater/client/internal';
import { HighwaterError, messageOf, type Reassignment } from '@highwater/protocol';

// Reads and writes the two JSON files of `kafka-reassign-partitions.sh`.

type Fields = Record<string, unknown>;

export async function readReassignments(path: string): Promise<Reassignment[]> {
  return (await readList(path, 'partitions')).map(({ topic, partition, replicas, log_dirs = [] }, index) => {
    const at = `partitions[${index}]`;
    if (typeof topic !== 'string') throw refusal(path, `${at} needs a "topic".`);
    if (!isWholeNumber(partition)) throw refusal(path, `${at} needs a "partition", a whole number.`);
    if (!Array.isArray(replicas) || !replicas.every(isWholeNumber))
      throw refusal(path, `${at} needs "replicas", a list of broker ids.`);
    if (!Array.isArray(log_dirs) || log_dirs.some((dir) => String(dir).toLowerCase() !== 'any'))
      throw refusal(path, `${at} has "log_dirs" other than "any", and a broker has one log directory.`);
    return { topic, partition, replicas };
  });
}

export async function readTopicsToMove(path: string): Promise<{ topic: string }[]> {
  return (await readList(path, 'topics')).map(({ topic }, index) => {
    if (typeof topic !== 'string') throw refusal(path, `topics[${index}] needs a "topic".`);
    return { topic };
  });
}

export function formatReassignments(partitions: readonly Reassignment[]): string {
  return JSON.stringify({ version: 1, partitions });
}

async function readList(path: string, name: string): Promise<Fields[]> {
  let file: Fields;
  try {
    file = fieldsOf(JSON.parse(decode(await readFile(path))));
  } catch (error) {
    throw refusal(path, messageOf(error));
  }
  if ((file.version ?? 1) !== 1) throw refusal(path, 'Its "version" must be 1.');
  const list = file[name];
  if (!Array.isArray(list) || list.length === 0)
    throw refusal(path, `It needs "${name}", a list of one or more.`);
  return list.map(fieldsOf);
}

/**
 * Accepts UTF-16 too, which Windows PowerShell writes when it redirects output. The decoder drops a byte order
 * mark.
 */
function decode(bytes: Buffer): string {
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);
}

function fieldsOf(value: unknown): Fields {
  return Object.fromEntries(Object.entries(value ?? {}).map(([key, field]) => [key.toLowerCase(), field]));
}

function refusal(path: string, cause: string): HighwaterError {
  return new HighwaterError('INVALID_REQUEST', `Cannot use ${path}. ${cause}`);
}
