import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { writeRecord } from '../api/endpoints.ts';
import { badInput } from '../api/error.ts';
import { count } from '../format.ts';
import type { TopicProps } from '../topics/topic-page.tsx';
import { Choice } from '../ui/basics.tsx';
import { type Closable, FormDialog } from '../ui/dialog.tsx';
import { Field, type Fields, pairsIn } from '../ui/form.tsx';
import { toast } from '../ui/toast.tsx';
import { jsonFault } from './json-text.ts';
import { partitionIn } from './seek-form.tsx';

const FORMATS = [
  { value: 'json', label: 'JSON', hint: 'Stored as you type it, so 1.0 and long numbers survive.' },
  { value: 'text', label: 'Text', hint: 'Stored as UTF-8.' },
  { value: 'base64', label: 'Base64', hint: 'The decoded bytes are stored.' },
  { value: 'tombstone', label: 'Tombstone', hint: 'No value. In a compacted topic, it deletes its key.' },
] as const;

type Format = (typeof FORMATS)[number]['value'];

export function WriteRecord({ topic, onChange, onClose }: TopicProps & Closable): VNode {
  const [format, setFormat] = useState<Format>('json');
  async function write(fields: Fields): Promise<void> {
    const others = JSON.stringify({
      key: fields.key || null,
      partition: partitionIn(fields.partition, topic.partitions.length),
      headers: pairsIn(fields.headers, 'headers').map(([key, value]) => ({ key, value })),
      valueFormat: format === 'tombstone' ? undefined : format,
    });
    const record = `{"value":${valueAsJson(fields.value ?? '', format)},${others.slice(1)}`;
    const [{ partition, offset }] = (await writeRecord(topic.name, record)).offsets;
    toast(`Written at offset ${count(offset)} of partition ${partition}.`);
    onChange();
  }
  return (
    <FormDialog title={`Write a record to ${topic.name}`} action="Write" onSubmit={write} onClose={onClose}>
      <div class="fields">
        <Field label="Key">{(ids) => <input {...ids} name="key" class="mono" placeholder="None" />}</Field>
        <Field label="Partition">
          {(ids) => <input {...ids} name="partition" inputMode="numeric" placeholder="Chosen by the key" />}
        </Field>
      </div>
      <Choice label="Format" value={format} options={FORMATS} onChange={setFormat} />
      <Field label="Value" hint={FORMATS.find(({ value }) => value === format)?.hint}>
        {(ids) => <textarea {...ids} name="value" rows={7} disabled={format === 'tombstone'} />}
      </Field>
      <Field label="Headers" hint="Optional. One name=value a line.">
        {(ids) => <textarea {...ids} name="headers" rows={2} />}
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
