import { Fragment, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import { login, request } from '../api/request.ts';
import { usePolled } from '../state/polled.ts';
import { Card, matches, Page, Search, type Tone } from '../ui/basics.tsx';
import { Icon } from '../ui/icon.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import {
  type Body,
  curlFor,
  notesOn,
  type OpenApi,
  type Operation,
  objectIn,
  type Schema,
  sectionsOf,
  typeOf,
} from './openapi.ts';

const DOCUMENT = 'openapi.json';
const METHOD_TONES: Readonly<Record<string, Tone>> = { GET: 'info', POST: 'good', DELETE: 'bad' };

export function ReferencePage(): VNode {
  const openApi = usePolled((signal) => request<OpenApi>(DOCUMENT, { signal }), { everyMs: null });
  const [search, setSearch] = useState('');
  const isFound = ({ method, path, summary }: Operation): boolean =>
    matches(search, `${method} ${path} ${summary}`);
  return (
    <Page
      title="HTTP API"
      subtitle={
        <>
          Any broker answers any request. This page is made from <a href={DOCUMENT}>{DOCUMENT}</a>.
        </>
      }
      actions={<Search label="Find a request" value={search} onChange={setSearch} />}
    >
      <Loaded from={openApi} what="the API's description">
        {(described) => {
          const sections = sectionsOf(described).filter(({ operations }) => operations.some(isFound));
          if (sections.length === 0) return <Empty icon="search" title="No request matches" />;
          return sections.map(({ title, operations }) => (
            <Card key={title} title={title}>
              {operations.filter(isFound).map((operation) => (
                <Entry key={operation.method + operation.path} operation={operation} />
              ))}
            </Card>
          ));
        }}
      </Loaded>
    </Page>
  );
}

function Entry({ operation }: { operation: Operation }): VNode {
  const { method, path, summary, parameters = [], requestBody, responses } = operation;
  const [open, setOpen] = useState(false);
  const base = new URL('.', location.href).href.slice(0, -1);
  return (
    <details class="operation" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="right" />
        <span class={`method ${METHOD_TONES[method] ?? 'warn'}`}>{method}</span>
        <code>{path}</code>
        <span class="muted">{summary}</span>
      </summary>
      {open && (
        <div>
          <pre class="content">
            {curlFor(operation, base, login.value.session?.authorization !== undefined)}
          </pre>
          {parameters.length > 0 && (
            <>
              <h3>Parameters</h3>
              <ul class="members">
                {parameters.map(({ name, in: place, required, description, schema }) => (
                  <Member
                    key={name}
                    name={name}
                    schema={{ description, ...schema }}
                    flag={required ? `${place}, required` : place}
                  />
                ))}
              </ul>
            </>
          )}
          {requestBody && <Content title="Body" body={requestBody} />}
          {Object.entries(responses).map(([status, body]) => (
            <Content key={status} title={status === 'default' ? 'Errors' : `Reply ${status}`} body={body} />
          ))}
        </div>
      )}
    </details>
  );
}

function Content({ title, body }: { title: string; body: Body }): VNode {
  return (
    <>
      <h3>
        {title} <span class="muted">{body.description}</span>
      </h3>
      {Object.entries(body.content ?? {}).map(([type, { schema = {} }]) => (
        <Fragment key={type}>
          <p class="muted">
            <code>{type}</code> {schema.description !== body.description && schema.description}
          </p>
          <Members of={schema} />
        </Fragment>
      ))}
    </>
  );
}

function Members({ of }: { of: Schema }): VNode | null {
  const object = objectIn(of);
  if (!object) return null;
  return (
    <ul class="members">
      {Object.entries(object.properties ?? {}).map(([name, schema]) => (
        <Member
          key={name}
          name={name}
          schema={schema}
          flag={object.required?.includes(name) ? '' : 'optional'}
        />
      ))}
    </ul>
  );
}

function Member({ name, schema, flag }: { name: string; schema: Schema; flag: string }): VNode {
  return (
    <li>
      <code>{name}</code> <span class="mono json-literal">{typeOf(schema)}</span>{' '}
      {flag && <span class="tag">{flag}</span>}
      <span class="muted">{notesOn(schema)}</span>
      <Members of={schema} />
    </li>
  );
}
