import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';

export const pathOf = (file: string) => fileURLToPath(new URL(`../../${file}`, import.meta.url));
export const textOf = (file: string) => readFileSync(pathOf(file), 'utf8');

export const ALERTS: { alert: string; expr: string }[] = parse(
  textOf('deploy/prometheus/alerts.yml'),
).groups.flatMap(({ rules }) => rules);

export const DASHBOARD_QUERIES: string[] = JSON.parse(textOf('deploy/grafana/highwater.json')).panels.flatMap(
  ({ targets = [] }) => targets.map(({ expr }) => expr),
);
