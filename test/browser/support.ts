import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium, type Locator, type Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, expect } from 'vitest';
import { send } from '../support/http.ts';

/** For any one condition. Nothing here is timed, so it only has to outlast a loaded machine. */
const PATIENCE_MS = 60_000;

function findChromium(): string {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)),
  );
  const found = process.env.CHROMIUM_PATH ?? onPath.find((path) => existsSync(path));
  if (!found) throw new Error('These tests need `chromium` on the PATH, or its path in CHROMIUM_PATH.');
  return found;
}

/** The page of the test that is running. */
export let page: Page;

/** Gives each test a new page, and fails it if that throws, breaks its security policy or opens an alert. */
export function useBrowser(): void {
  let browser: Browser;
  let faults: string[];
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findChromium() });
  });
  afterAll(() => browser?.close());
  beforeEach(async () => {
    faults = [];
    page = await browser.newPage({ timezoneId: 'Asia/Kolkata', reducedMotion: 'reduce' });
    page.setDefaultTimeout(PATIENCE_MS);
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on('dialog', (dialog) => {
      faults.push(`A ${dialog.type()} opened.`);
      return dialog.dismiss();
    });
    page.on('console', (message) => {
      // The browser logs each error status, and the tests cause some.
      if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
        faults.push(message.text());
    });
  });
  afterEach(async ({ task }) => {
    if (task.result.state === 'fail') console.error(`The page showed:\n${await page.innerText('body')}`);
    await page.close();
    expect(faults).toEqual([]);
  });
}

export const eventually = <T>(read: () => T) => expect.poll(read, { timeout: PATIENCE_MS });

export const role = (name: Parameters<Page['getByRole']>[0], label: string, within: Page | Locator = page) =>
  within.getByRole(name, { name: label, exact: true });

export const press = (label: string) => role('button', label).click();
export const follow = (label: string) => role('link', label).first().click();
export const see = (text: string | RegExp, within: Page | Locator = page) =>
  within.getByText(text).first().waitFor();

/** Fills the open dialog's fields, by their labels. */
export async function fill(values: Record<string, string>) {
  for (const [label, value] of Object.entries(values))
    await role('textbox', label, page.getByRole('dialog')).fill(value);
}

/** Presses a dialog's button, and waits for it to close. */
export async function confirm(label: string) {
  await role('button', label, page.getByRole('dialog')).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

/** The text of one column of a table, from the top. */
export const column = (table: string, title: string) =>
  role('table', table).evaluateAll((tables: HTMLTableElement[], title) => {
    const [head, ...rows] = tables[0]?.rows ?? [];
    const index = [...(head?.cells ?? [])].findIndex((cell) => cell.textContent === title);
    return rows.map((row) => row.cells[index].textContent);
  }, title);

export const elementCount = () => page.locator('*').count();

/** Calls the API behind the page's back. */
export async function call(url: string, request: string, body?: unknown) {
  const [method, path] = request.split(' ');
  const reply = await send(method, `${url}/v1/${path}`, body);
  expect(reply.status, reply.text).toBeLessThan(300);
  return reply.json;
}
