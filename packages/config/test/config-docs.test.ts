import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { UNSAFE_KEYS } from '../src/foreign-keys.ts';
import { INERT_TOPIC_SETTINGS } from '../src/inert-topic-settings.ts';
import {
  BROKER_SETTINGS,
  CONTROLLER_SETTINGS,
  COORDINATOR_SETTINGS,
  namesOf,
  SERVICE_SETTINGS,
  type Settings,
} from '../src/settings/index.ts';
import { TOPIC_ONLY_SETTINGS, TOPIC_SETTINGS } from '../src/topic-config.ts';

const PAGE = join(import.meta.dirname, '../../../docs/configuration.md');

const code = (text: string) => `\`${text}\``;

const table = (header: string[], rows: string[][]) =>
  [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');

const settingsTable = (settings: Settings) =>
  table(
    ['Key', 'Default', 'Meaning', 'Allowed'],
    Object.entries(settings).map(([key, setting]) => [
      namesOf(key, setting).map(code).join(', '),
      setting.default === undefined ? 'required' : setting.default === '' ? 'unset' : code(setting.default),
      setting.description,
      setting.type.allowed,
    ]),
  );

/** The first table under each of these headings. */
const TABLES = {
  'Every service': settingsTable(SERVICE_SETTINGS),
  Broker: settingsTable(BROKER_SETTINGS),
  Controller: settingsTable(CONTROLLER_SETTINGS),
  Coordinator: settingsTable(COORDINATOR_SETTINGS),
  Topics: table(
    ['Key', 'Default, meaning and allowed values'],
    [
      ...Object.entries(TOPIC_SETTINGS).map(([key, source]) => [code(key), `as ${code(source)}`]),
      ...[...TOPIC_ONLY_SETTINGS].map(([key, setting]) => [
        code(key),
        `${code(setting.default)}. ${setting.description} Use ${setting.type.allowed}.`,
      ]),
    ],
  ),
  "Kafka's other topic settings": table(
    ['Key', 'Refused values', 'In Highwater'],
    [...INERT_TOPIC_SETTINGS].map(([key, { refuses, description }]) => [
      code(key),
      refuses?.values ?? 'none',
      description,
    ]),
  ),
  "Kafka's other keys": table(
    ['Key', 'Accepted value', 'Why any other stops the start'],
    [...UNSAFE_KEYS].map(([key, { harmless, reason }]) => [
      code(key),
      harmless ? code(harmless) : 'empty',
      reason,
    ]),
  ),
};

test('the configuration page has the tables that the code declares (vitest --update rewrites them)', async () => {
  let page = readFileSync(PAGE, 'utf8');
  for (const [heading, text] of Object.entries(TABLES)) {
    const section = new RegExp(`(^## ${heading}\\n(?:[^|#\\n].*\\n|\\n)*)(?:\\|.*\\n)+`, 'm');
    expect(page).toMatch(section);
    page = page.replace(section, (_, introduction) => introduction + text);
  }
  await expect(page).toMatchFileSnapshot(PAGE);
});
