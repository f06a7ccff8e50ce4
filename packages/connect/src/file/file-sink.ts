import { isUtf8 } from 'node:buffer';
import { open, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { checkOptionNames } from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import { isJson } from '../json.ts';
import type { RawRecord, Sink } from '../types.ts';
import { ignoreMissing } from './entry.ts';

export interface FileSinkOptions {
  path: string;
  /** Whether a line is a record's value (the default), or the whole record as the HTTP API gives it. */
  format?: 'value' | 'record';
}

/** Appends a line for each record, and syncs it before the record is committed. */
export function fileSink(options: FileSinkOptions): Sink<string> {
  checkOptionNames('fileSink', options, { path: true, format: true });
  const { path, format = 'value' } = options;
  if (typeof path !== 'string') throw new ConnectError('fileSink needs a path.');
  if (format !== 'value' && format !== 'record')
    throw new ConnectError(`fileSink has no format ${JSON.stringify(format)}. Use value or record.`);
  return {
    convert: format === 'value' ? valueLine : recordLine,
    async write(lines) {
      // A terminal or a pipe would take the lines and then fail the sync, again at every retry.
      if ((await stat(path).catch(ignoreMissing))?.isFile() === false)
        throw new ConnectError(`${path} is not a regular file, so it cannot be synced.`);
      // The file is opened for each batch, so that it can be rotated at any time.
      const file = await open(path, 'a+');
      try {
        // The folder is synced before the write, so that a failure to sync it repeats no lines.
        await syncFolder(dirname(path));
        const { size } = await file.stat();
        // A line that an earlier write left unfinished is ended first, so that it does not spoil the next one.
        const isTorn = size > 0 && (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer[0] !== 0x0a;
        const bytes = Buffer.from(`${isTorn ? '\n' : ''}${lines.join('\n')}\n`);
        // The batch is written in one call, so that the lines of workers that share the file do not mix.
        const { bytesWritten } = await file.write(bytes);
        if (bytesWritten < bytes.length) throw new Error(`The disk of ${path} took only part of a write.`);
        await file.datasync();
      } finally {
        await file.close();
      }
    },
  };
}

/** Makes the file's name durable, which whoever created or renamed the file may not have done. */
async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  await folder.sync().finally(() => folder.close());
}

function valueLine({ value }: RawRecord): string {
  if (value === null) return 'null';
  if (!isUtf8(value)) throw new Error('Its value is not UTF-8. Use format=record, which can hold any bytes.');
  const text = Buffer.from(value).toString();
  if (!/[\r\n]/.test(text)) return text;
  // JSON can have a line break only between tokens.
  if (isJson(value)) return text.replace(/[\r\n]/g, ' ');
  throw new Error('Its value has a line break. Use format=record, which can hold any bytes.');
}

function recordLine({ topic, partition, offset, timestamp, key, value, headers }: RawRecord): string {
  const rest = {
    topic,
    partition,
    offset,
    timestamp,
    ...members('key', key),
    headers: headers.map((header) => ({ key: header.key, ...members('value', header.value) })),
  };
  const text = value && isJson(value) ? Buffer.from(value).toString() : 'null';
  // JSON is embedded as it is, so that large numbers survive, unless it would be read back as other bytes.
  if (text !== 'null' && !/^\s|\s$|[\r\n]/.test(text))
    return `${JSON.stringify(rest).slice(0, -1)},"value":${text}}`;
  return JSON.stringify({ ...rest, ...(value && { valueFormat: 'text' }), ...members('value', value) });
}

function members(name: 'key' | 'value', data: string | Uint8Array | null): Record<string, string | null> {
  if (!(data instanceof Uint8Array)) return { [name]: data };
  if (isUtf8(data)) return { [name]: Buffer.from(data).toString() };
  return { [name]: Buffer.from(data).toString('base64'), [`${name}Format`]: 'base64' };
}
