import { type Collector, type Durations, gauge, histogram, type Metric } from '@highwater/service';
import type { LogDirectory } from '@highwater/storage';

/** Collects the metrics of the disk that holds `log.dirs`. */
export function diskMetrics(directory: LogDirectory, syncs: Durations): Collector {
  return () => [
    histogram('highwater_disk_sync_duration_seconds', 'The time to sync a file of a log.', [
      { durations: syncs },
    ]),
    ...space(directory),
  ];
}

function space(directory: LogDirectory): Metric[] {
  try {
    const { freeBytes, totalBytes } = directory.measureSpace();
    return [
      gauge('highwater_disk_free_bytes', 'The room left on the file system of log.dirs.', freeBytes),
      gauge('highwater_disk_size_bytes', 'The size of the file system of log.dirs.', totalBytes),
    ];
  } catch {
    // The other metrics matter most when the disk has failed, so the scrape must still succeed.
    return [];
  }
}
