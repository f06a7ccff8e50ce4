import type { Row } from '../report.ts';
import { crash } from './crash.ts';
import { delayed } from './delayed.ts';
import { keys } from './keys.ts';
import { logSize } from './log-size.ts';
import { partitions } from './partitions.ts';
import { producers } from './producers.ts';
import { readers } from './readers.ts';
import { stalls } from './stalls.ts';

/** What happens as the work grows tenfold. These read `/proc`, and so need Linux. */
export const SCALE: Record<string, () => Promise<Row[]>> = {
  'scale-partitions': partitions,
  'scale-log': logSize,
  'scale-crash': crash,
  'scale-readers': readers,
  'scale-producers': producers,
  'scale-stalls': stalls,
  'scale-keys': keys,
  'scale-delayed': delayed,
};
