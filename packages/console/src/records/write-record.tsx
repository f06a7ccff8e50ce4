import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { writeRecord } from '../api/endpoints.ts';
import { badInput } from '../api/error.ts';
import { count } from '../format.ts';
import type { TopicProps } from '../topics/topic-page.tsx';
import { Choice } from '../ui/basics.tsx';
import { type Closable, FormDialog } from '../ui/dialog.tsx';
import { Field, type Fields, pairsIn } from '../ui/form.tsx';
import { jsonFault } from './json-text.ts';
import { partitionIn } from './seek-form.tsx';

const FORMATS = { json: 'JSON', text: 'Text', base64: 'Base64', tombstone: 'Tombstone' };
type Format = keyof typeof FORMATS;

const HINTS: Record<Format, string> = {
  json: 'Stored as you type it, so 1.0 and long numbers survive.',
  text: 'Stored as UTF-8.',
  base64: 'The decoded bytes are stored.',
  tombstone: 'No value. In a compacted topic, it deletes its key.',
};

export function WriteRecord({ topic, onChange, onClose }: TopicProps & Closable): VNode {
  const [format, setFormat] = useState<Format>('json');
  async function write(fields: Fields): Promise<string> {
    const others = JSON.stringify({
      key: fields.key || null,
      partition: partitionIn(fields.partition, topic.partitions.length),
      headers: pairsIn(fields.headers, 'headers').map(([key, value]) => ({ key, value })),
      valueFormat: format === 'tombstone' ? undefined : format,
    });
    const record = `{"value":${valueAsJson(fields.value ?? '', format)},${others.slice(1)}`;
    const [{ partition, offset }] = (await writeRecord(topic.name, record)).offsets;
    onChange();
    return `Written at offset ${count(offset)} of partition ${partition}.`;
  }
  return (
    <FormDialog title={`Write a record to ${topic.name}`} action="Write" onSubmit={write} onClose={onClose}>
      <div class="fields">
        <Field label="Key">
          <input name="key" class="mono" placeholder="None" />
        </Field>
        <Field label="Partition">
          <input name="partition" inputMode="numeric" placeholder="Chosen by the key" />
        </Field>
      </div>
      <Choice label="Format" value={format} options={FORMATS} onChange={setFormat} />
      <Field label="Value" hint={HINTS[format]}>
        <textarea name="value" rows={7} disabled={format === 'tombstone'} />
      </Field>
      <Field label="Headers" hint="Optional. One name=value a line.">
        <textarea name="headers" rows={2} />
      </Field>
    </FormDialog>
  );
}

function valueAsJson(text: string, format: Format): string {
  if (format === 'tombstone') return 'null';
  if (format !== 'json') return JSON.stringify(format === 'base64' ? text.replace(/\s/g, '') : text);
  // Parsing also makes sure that the text is one value, which cannot reach outside its place in the request.
  const fault = jsonFault(text);
  if (fault) throw badInput(`The value is not JSON: ${fault}. To store it as it is, choose Text.`);
  if (text.trim() === 'null')
    throw badInput('A value of null deletes its key. If you mean that, choose Tombstone.');
  return text;
}
