import { type ClusterImage, changesToMerge, KEYS, type StoreGenerationRecord } from '@highwater/metadata';
import { type ImageReport, ReportImage } from '@highwater/rpc';
import type { Environment } from '@highwater/service';
import type { StoreTransaction } from '../store-transaction.ts';
import type { BrokerViews } from '../views.ts';
import { holdsForMost } from './broker-quorum.ts';

const REPORT_TIMEOUT_MS = 5000;

/**
 * Gathers the brokers' copies of the metadata for one store generation, and merges them into the store. See
 * docs/internals/metadata-recovery.md.
 */
export class ImageReports {
  readonly storeGenerationId: string;
  /** The directory id of each broker whose report has nothing left to add to the store. */
  readonly merged = new Map<number, string>();
  readonly #environment: Environment;
  readonly #onReport: () => void;
  readonly #askedIncarnations = new Map<number, string>();
  /** The brokers in `merged` that had a copy of the metadata before this store generation. */
  readonly #withEarlierImage = new Set<number>();
  /** The directory epoch that each broker in `merged` reported. */
  readonly #directoryEpochs = new Map<number, number>();
  readonly #restarted = new Set<number>();
  #firstReportMs: number | undefined;
  readonly #received = new Map<number, ImageReport>();

  constructor(environment: Environment, storeGenerationId: string, onReport: () => void) {
    this.#environment = environment;
    this.storeGenerationId = storeGenerationId;
    this.#onReport = onReport;
  }

  /**
   * Returns the brokers that have restarted since the store lost changes, for one lease period after the first
   * report. Such a broker may be on an old copy of its directory. Only another broker's report would show that, and
   * the other broker may be starting too.
   */
  recentlyStarted(leaseMs: number): ReadonlySet<number> {
    const isEarly = this.#environment.clock.monotonicMs() < (this.#firstReportMs ?? 0) + leaseMs;
    return isEarly ? this.#restarted : new Set();
  }

  /** Asks each broker that has promised to this store generation for its report, once in each incarnation. */
  request(brokers: BrokerViews): void {
    for (const [id, view] of brokers) {
      if (view.liveness !== 'alive' || view.status.promise?.id !== this.storeGenerationId) continue;
      const { address, incarnation } = view.status.identity;
      if (this.#askedIncarnations.get(id) === incarnation) continue;
      this.#askedIncarnations.set(id, incarnation);
      this.#environment.transport.call(address, ReportImage, {}, { timeoutMs: REPORT_TIMEOUT_MS }).then(
        (report) => {
          if (report.promise?.id === this.storeGenerationId) this.#received.set(id, report);
          this.#onReport();
        },
        () => this.#askedIncarnations.delete(id),
      );
    }
  }

  /**
   * Adds to `txn` the records of one report that are newer than the store's. A report counts only once it has nothing
   * left to add.
   */
  merge(image: ClusterImage, txn: StoreTransaction): void {
    for (const [id, report] of this.#received) {
      const changes = changesToMerge(image, report.records, { minPartitionGeneration: 0 });
      if (changes.length > 0) {
        for (const change of changes) txn.changes.push(change);
        txn.log('warn', { broker: id, records: changes.length }, "restored metadata from a broker's copy");
        return;
      }
      this.#received.delete(id);
      this.merged.set(id, report.directoryId);
      this.#directoryEpochs.set(id, report.directoryEpoch);
      this.#firstReportMs ??= this.#environment.clock.monotonicMs();
      if (!report.ranOn) this.#restarted.add(id);
      if (!report.isBlank) this.#withEarlierImage.add(id);
    }
    this.#forgetOldCopies(image, txn.stamp.generation);
  }

  /**
   * Drops each report that a later one shows to have come from an old copy of a directory. That broker is asked
   * again.
   */
  #forgetOldCopies(image: ClusterImage, storeGeneration: number): void {
    for (const [id, directoryId] of this.merged) {
      const known = image.directory(directoryId);
      if (!known || known.generation === storeGeneration) continue;
      if (image.directoryEpoch(directoryId) <= (this.#directoryEpochs.get(id) as number)) continue;
      this.merged.delete(id);
      this.#withEarlierImage.delete(id);
      this.#askedIncarnations.delete(id);
    }
  }

  /**
   * Marks the store generation as settled, which lets topics and users change again. That needs a report from every
   * broker, or reports from most brokers on their old disks once the others have had time to report.
   */
  settle(
    image: ClusterImage,
    storeGeneration: StoreGenerationRecord,
    inGracePeriod: boolean,
    txn: StoreTransaction,
  ): void {
    if (storeGeneration.settled || this.merged.size === 0) return;
    // Brokers with empty disks cannot say which brokers exist, and one that the store does not list may hold the
    // data.
    if ((storeGeneration.needs_witness || inGracePeriod) && this.#withEarlierImage.size === 0) return;
    const missing = [...image.brokers.keys()].filter((id) => !this.merged.has(id)).length;
    if (missing > 0 && (inGracePeriod || !holdsForMost(image, (id) => this.#withEarlierImage.has(id))))
      return;
    txn.put(KEYS.generation, { ...storeGeneration, settled: true, needs_witness: undefined });
  }
}
