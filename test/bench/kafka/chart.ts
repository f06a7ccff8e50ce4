import { figure, median } from '../report.ts';
import { type Comparison, TITLES } from './comparison.ts';
import { SIDE_NAMES } from './sides.ts';

/** Middle tones, which can be read on white and on near-black, so the chart needs no background. */
const COLOURS = { highwater: '#1f8fd6', kafka: '#c9822b', text: '#767e88' };
const WIDTH = 600;
const BARS = { left: 76, width: 400, height: 13, pitch: 17 };
const TITLE_HEIGHT = 30;
const ROW_HEIGHT = 64;

const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

const label = (x: number, y: number, text: string, attributes = '') =>
  `<text x="${x}" y="${y}"${attributes}>${escaped(text)}</text>`;

/** A pair of bars for each row: the medians, with a line over the range. Rows of one unit share a scale. */
export function chartOf(title: string, rows: Comparison[]) {
  const shapes = rows.flatMap(({ measure, unit, samples }, index) => {
    const peers = rows.filter((row) => row.unit === unit);
    const largest = Math.max(...peers.flatMap((row) => Object.values(row.samples).flat()));
    const xOf = (value: number) => BARS.left + Math.max(1, Math.round((value / largest) * BARS.width));
    const top = TITLE_HEIGHT + index * ROW_HEIGHT;
    const bars = SIDE_NAMES.flatMap((name, place) => {
      const values = samples[name];
      const y = top + 20 + place * BARS.pitch;
      const [low, middle, high] = [Math.min(...values), median(values), Math.max(...values)].map(xOf);
      return [
        label(0, y + 11, TITLES[name]),
        `<rect x="${BARS.left}" y="${y}" width="${middle - BARS.left}" height="${BARS.height}" fill="${COLOURS[name]}"/>`,
        `<path d="M${low} ${y + BARS.height / 2}H${high}" stroke="${COLOURS.text}" stroke-width="2"/>`,
        label(high + 6, y + 11, `${figure(median(values))} ${unit}`),
      ];
    });
    return [label(0, top + 13, measure, ' font-weight="bold"'), ...bars];
  });
  const height = TITLE_HEIGHT + rows.length * ROW_HEIGHT;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="${COLOURS.text}">`,
    `<title>${escaped(title)}</title>`,
    label(0, 16, title, ' font-size="15" font-weight="bold"'),
    ...shapes,
    '</svg>\n',
  ].join('\n');
}
