import type { TopicDescription } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { readerOf } from '../api/endpoints.ts';
import { bytes, count, dateTime } from '../format.ts';
import { usePolled } from '../state/polled.ts';
import { Button, Card, Choice, Facts } from '../ui/basics.tsx';
import { type Closable, Dialog } from '../ui/dialog.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { TableCard } from '../ui/table.tsx';
import { indent, jsonFault } from './json-text.ts';
import type { Preview, TextRecord } from './record.ts';
import { Bytes, type BytesProps } from './record-table.tsx';

/** A longer text is shown a part at a time. */
const PART_LENGTH = 50_000;
/** Longer JSON is not coloured, because each coloured token is an element. */
const MAX_COLOURED_TOKENS = 2000;
const LAYOUTS = { indented: 'Indented', exact: 'Exact' };

export function RecordDetail({
  topic,
  preview,
  onClose,
}: Closable & { topic: TopicDescription; preview: Preview }): VNode {
  const { partition, offset, timestamp } = preview;
  const reply = usePolled((signal) => readerOf(topic, signal)(partition, { offset, until: offset + 1 }), {
    everyMs: null,
  });
  return (
    <Dialog drawer title={`Offset ${count(offset)} of partition ${partition}`} onClose={onClose}>
      <div class="dialog-body">
        <Facts facts={{ Topic: topic.name, 'Local time': dateTime(timestamp), Timestamp: timestamp }} />
        <Loaded from={reply} what="this record">
          {({ records: [record] }) =>
            record ? (
              <Parts record={record} fileName={`${topic.name}-${partition}-${offset}`} />
            ) : (
              <Empty title="This record is gone">Compaction has removed it since the list was read.</Empty>
            )
          }
        </Loaded>
      </div>
    </Dialog>
  );
}

function Parts({ record, fileName }: { record: TextRecord; fileName: string }): VNode {
  const { key, keyFormat, value, valueFormat, headers } = record;
  return (
    <>
      <Content title="Key" text={key} format={keyFormat} none="It has no key." fileName={`${fileName}.key`} />
      {headers.length > 0 && (
        <TableCard
          title="Headers"
          rows={[...headers.entries()]}
          keyOf={([index]) => index}
          columns={[
            {
              title: 'Name',
              class: 'mono wrap',
              cell: ([, one]) => <Bytes text={one.key} format={one.keyFormat} />,
            },
            {
              title: 'Value',
              class: 'mono wrap',
              cell: ([, one]) => <Bytes text={one.value} format={one.valueFormat} none="null" />,
            },
          ]}
        />
      )}
      <Content
        title="Value"
        text={value}
        format={valueFormat}
        none="It is a tombstone: compaction takes it as the deletion of its key."
        fileName={`${fileName}.value`}
      />
    </>
  );
}

interface ContentProps extends BytesProps {
  title: string;
  fileName: string;
}

function Content({ title, text, format, none, fileName }: ContentProps): VNode {
  const [layout, setLayout] = useState<keyof typeof LAYOUTS>('indented');
  const [parts, setParts] = useState(1);
  const { blob, tokens, indented } = useMemo(() => {
    const source = text ?? '';
    const tokens = /^\s*[{[]/.test(source) && jsonFault(source) === undefined ? indent(source) : undefined;
    const raw =
      format === 'base64' ? Uint8Array.from(atob(source), (character) => character.charCodeAt(0)) : source;
    return {
      blob: new Blob([raw], { type: 'application/octet-stream' }),
      tokens: tokens && tokens.length <= MAX_COLOURED_TOKENS ? tokens : undefined,
      indented: tokens?.map((token) => token.text).join(''),
    };
  }, [text, format]);
  if (text === null)
    return (
      <Card title={title}>
        <p class="content muted">{none}</p>
      </Card>
    );

  const whole = (layout === 'indented' && indented) || text;
  const shown = whole.slice(0, parts * PART_LENGTH);
  const tools = (
    <>
      <span class="muted">
        {bytes(blob.size)}
        {format === 'base64' && ', binary, shown as base64'}
      </span>
      {indented && <Choice label="Layout" value={layout} onChange={setLayout} options={LAYOUTS} />}
      <Button kind="quiet" onClick={() => download(blob, fileName)}>
        Download
      </Button>
    </>
  );
  return (
    <Card title={title} tools={tools}>
      <pre class="content">
        {tokens && shown === indented
          ? tokens.map((token) =>
              token.kind ? <span class={`json-${token.kind}`}>{token.text}</span> : token.text,
            )
          : shown}
      </pre>
      {shown.length < whole.length && (
        <footer class="pager">
          <span class="muted">
            The first {count(shown.length)} of {count(whole.length)} characters
          </span>
          <Button onClick={() => setParts(parts * 2)}>Show more</Button>
        </footer>
      )}
    </Card>
  );
}

function download(blob: Blob, fileName: string): void {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement('a'), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}
