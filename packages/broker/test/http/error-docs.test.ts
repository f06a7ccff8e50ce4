import { readFileSync } from 'node:fs';
import { ERRORS } from '@highwater/protocol';
import { expect, test } from 'vitest';

test('the error table in docs/http-api.md matches the catalog', () => {
  const page = readFileSync(new URL('../../../../docs/http-api.md', import.meta.url), 'utf8');
  const rows = [...page.matchAll(/^\| `([A-Z_]+)` \| (\d+) \| (yes|no) \| .+ \|\r?$/gm)];
  const documented = rows.map(([, code, status, retriable]) => `${code} ${status} ${retriable}`);
  const catalog = Object.entries(ERRORS).map(
    ([code, { httpStatus, retriable }]) => `${code} ${httpStatus} ${retriable ? 'yes' : 'no'}`,
  );
  expect(documented.sort()).toEqual(catalog.sort());
});
