import { type ClusterImage, changesToMerge, KEYS, type StoreGenerationRecord } from '@highwater/metadata';
import { type ImageReport, ReportImage } from '@highwater/rpc';
import type { Environment } from '@highwater/service';
import type { BrokerViews } from './broker-monitor.ts';
import { holdsForMost } from './decisions/broker-quorum.ts';
import type { Draft } from './draft.ts';

const REPORT_TIMEOUT_MS = 5000;

/** Gathers the brokers' copies of the metadata for one generation, and merges them into the store. */
export class ImageReports {
  readonly generationId: string;
  /** The directory id of each broker whose report the store now covers. */
  readonly merged = new Map<number, string>();
  readonly #environment: Environment;
  readonly #onReport: () => void;
  readonly #askedIncarnations = new Map<number, string>();
  /** Those of `merged` that had a copy before this generation. */
  readonly #witnesses = new Set<number>();
  /** The directory epoch in each report of `merged`. */
  readonly #epochs = new Map<number, number>();
  readonly #restarted = new Set<number>();
  #firstReportMs: number | undefined;
  readonly #received = new Map<number, ImageReport>();

  constructor(environment: Environment, generationId: string, onReport: () => void) {
    this.#environment = environment;
    this.generationId = generationId;
    this.#onReport = onReport;
  }

  /**
   * The brokers that have started since the store lost changes, for the first lease period of reports. Their directories
   * may be old ones, which only another broker's report would show, and that broker may be starting too.
   */
  recentlyStarted(leaseMs: number): ReadonlySet<number> {
    const isEarly = this.#environment.clock.monotonicMs() < (this.#firstReportMs ?? 0) + leaseMs;
    return isEarly ? this.#restarted : new Set();
  }

  /** Asks each broker that has promised, once per incarnation. */
  request(brokers: BrokerViews): void {
    for (const [id, view] of brokers) {
      if (view.liveness !== 'alive' || view.status.promise?.id !== this.generationId) continue;
      const { address, incarnation } = view.status.identity;
      if (this.#askedIncarnations.get(id) === incarnation) continue;
      this.#askedIncarnations.set(id, incarnation);
      this.#environment.transport.call(address, ReportImage, {}, { timeoutMs: REPORT_TIMEOUT_MS }).then(
        (report) => {
          if (report.promise?.id === this.generationId) this.#received.set(id, report);
          this.#onReport();
        },
        () => this.#askedIncarnations.delete(id),
      );
    }
  }

  /** Drafts what the reports know better. A report counts only once it has nothing left to add. */
  merge(image: ClusterImage, draft: Draft): void {
    for (const [id, report] of this.#received) {
      const changes = changesToMerge(image, report.records, { minPartitionGeneration: 0 });
      if (changes.length > 0) {
        for (const change of changes) draft.changes.push(change);
        draft.note('warn', { broker: id, records: changes.length }, "restored metadata from a broker's copy");
        return;
      }
      this.#received.delete(id);
      this.merged.set(id, report.directoryId);
      this.#epochs.set(id, report.directoryEpoch);
      this.#firstReportMs ??= this.#environment.clock.monotonicMs();
      if (!report.ranOn) this.#restarted.add(id);
      if (!report.isBlank) this.#witnesses.add(id);
    }
    this.#forgetOldCopies(image, draft.stamp.generation);
  }

  /** One report can show that another came from an old copy of a directory. That broker is then asked again. */
  #forgetOldCopies(image: ClusterImage, generation: number): void {
    for (const [id, directoryId] of this.merged) {
      const known = image.directory(directoryId);
      if (
        !known ||
        known.generation === generation ||
        image.directoryEpoch(directoryId) <= (this.#epochs.get(id) as number)
      )
        continue;
      this.merged.delete(id);
      this.#witnesses.delete(id);
      this.#askedIncarnations.delete(id);
    }
  }

  /** Topics may change again once all brokers have reported, or most have from their old disks and the rest had time to. */
  settle(image: ClusterImage, generation: StoreGenerationRecord, inGrace: boolean, draft: Draft): void {
    if (generation.settled || this.merged.size === 0) return;
    // Brokers that an old store does not list may be the ones with the data.
    if ((generation.needs_witness || inGrace) && this.#witnesses.size === 0) return;
    const missing = [...image.brokers.keys()].filter((id) => !this.merged.has(id)).length;
    if (missing > 0 && (inGrace || !holdsForMost(image, (id) => this.#witnesses.has(id)))) return;
    draft.put(KEYS.generation, { ...generation, settled: true, needs_witness: undefined });
  }
}
