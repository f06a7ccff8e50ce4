import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { HighwaterError } from '@highwater/protocol';
import { defineRoute, type Route } from '../route.ts';

/** The page runs only its own script, talks only to this broker, and is shown in no frame. */
const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'img', 'font', 'connect'].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

const HEADERS = {
  'content-security-policy': POLICY,
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  // A browser asks each time whether its copy is current, so an upgrade shows at once.
  'cache-control': 'no-cache',
};

interface ConsoleFile {
  readonly bytes: Buffer;
  readonly etag: string;
}

export const CONSOLE_ROUTES: readonly Route[] = [
  fileRoute('index.html', 'text/html; charset=utf-8', '/'),
  fileRoute('script.js', 'text/javascript; charset=utf-8'),
  fileRoute('style.css', 'text/css; charset=utf-8'),
  fileRoute('font.woff2', 'font/woff2'),
  fileRoute('icon.svg', 'image/svg+xml'),
];

/** The file is read on the first request. All replies share that one copy, so slow clients cost no extra memory. */
function fileRoute(name: string, type: string, url = `/console/${name}`): Route {
  let file: Promise<ConsoleFile> | undefined;
  return defineRoute({
    method: 'GET',
    url,
    operationId: `console:${name}`,
    summary: 'A file of the web console',
    response: {},
    async handle({ reply }) {
      file ??= load(name).catch((error) => {
        file = undefined;
        throw error;
      });
      const { bytes, etag } = await file;
      reply.headers({ ...HEADERS, etag });
      if (reply.request.headers['if-none-match']?.includes(etag)) return reply.code(304).send();
      return reply.type(type).send(bytes);
    },
  });
}

async function load(name: string): Promise<ConsoleFile> {
  // The build puts the console's folder beside the bundled code.
  const bytes = await readFile(new URL(`console/${name}`, import.meta.url)).catch((error) => {
    if (error.code !== 'ENOENT') throw error;
    throw new HighwaterError('ROUTE_NOT_FOUND', `This broker was built without the console's ${name}.`);
  });
  return { bytes, etag: `"${createHash('sha256').update(bytes).digest('base64url')}"` };
}
