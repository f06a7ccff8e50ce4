import { AccessControl, Broker } from '@highwater/broker';
import { parseConfig } from '@highwater/config';
import { startController } from '@highwater/controller';
import { startCoordinator } from '@highwater/coordinator';
import { ClusterImage, LEASES } from '@highwater/metadata';
import { MemoryStore } from '@highwater/metadata/memory';
import { HighwaterError } from '@highwater/protocol';
import { inProcessSchemaEngine } from '@highwater/schemas/in-process';
import { awaitBrokerId, type Environment, MemberStore, type RunningService } from '@highwater/service';
import { type LogDirectory, openLogDirectory } from '@highwater/storage';
import { MemoryDisk } from '@highwater/storage/memory';
import { Network } from './world/network.ts';
import { Process } from './world/process.ts';
import { seededRandom } from './world/random.ts';
import { Scheduler } from './world/scheduler.ts';

export const LOG_DIR = '/data';
export const WAL_PATH = `${LOG_DIR}/write-ahead.wal`;

export interface SimulationOptions {
  seed?: number;
  brokers?: number;
  controllers?: number;
  coordinators?: number;
  config?: Record<string, string>;
  walBytes?: number;
  tailCacheBytes?: number;
  /** More settings for single brokers, by id. */
  brokerConfig?: Record<number, Record<string, string>>;
}

/** A broker's id, or a name such as `controller-1`. */
type Id = number | string;

export const nameOf = (id: Id) => (typeof id === 'number' ? `broker-${id}` : id);

/** The real services, on a simulated clock, network, store and disks. */
export class SimulatedCluster {
  readonly time = new Scheduler();
  store = new MemoryStore(this.time);
  /** While the store is split: its other half, and the services that reach that one. */
  split: { store: MemoryStore; names: string[] } | undefined;
  readonly random;
  readonly network;
  readonly brokerIds: number[];
  readonly controllerNames: string[];
  readonly coordinatorNames: string[];
  readonly logs: { atMs: number; service: string; level: string; message: string; fields: object }[] = [];
  /** Of the brokers' disks as they are now. An old copy has none until it has taken a new one. */
  readonly directoryIds = new Map<number, string>();
  /** Of the brokers that are running. */
  readonly directories = new Map<number, LogDirectory>();
  /** For the services, by name, whose metrics or health a test looks at. */
  readonly metrics = new Map<string, Environment['metrics']>();
  /** Hears of an error that would end a service's process. */
  onFatal = (_name: string, error: unknown) => this.time.abort(error);
  readonly #options: SimulationOptions;
  readonly #processes = new Map<string, Process>();
  readonly #coordinators = new Map<string, RunningService>();
  readonly #brokers = new Map<number, Broker>();
  /** The directory id that each copy was made with. */
  readonly #copiedIds = new WeakMap<MemoryDisk, string | undefined>();
  readonly #disks = new Map<number, MemoryDisk>();

  constructor(options: SimulationOptions) {
    this.#options = options;
    this.random = seededRandom(options.seed ?? 1);
    this.network = new Network(this.time, this.random);
    this.brokerIds = Array.from({ length: options.brokers ?? 3 }, (_, index) => index + 1);
    const names = (kind: string, length: number) =>
      Array.from({ length }, (_, index) => `${kind}-${index + 1}`);
    this.controllerNames = names('controller', options.controllers ?? 1);
    this.coordinatorNames = names('coordinator', options.coordinators ?? 0);
  }

  get serviceIds(): Id[] {
    return [...this.controllerNames, ...this.coordinatorNames, ...this.brokerIds];
  }

  /** Undefined while it is down or recovering its directory. */
  broker(id: number) {
    return this.#brokers.get(id);
  }

  process(id: Id) {
    return this.#processes.get(nameOf(id)) as Process;
  }

  disk(id: number) {
    const disk = this.#disks.get(id) ?? this.#newDisk(id);
    this.#disks.set(id, disk);
    return disk;
  }

  isReady(id: number) {
    return this.broker(id) !== undefined && this.broker(id)?.whyNotReady() === undefined;
  }

  /** Begins a start. The promise rejects if the service refuses to start. */
  async launch(id: Id) {
    const process = new Process(this.time, nameOf(id));
    this.#processes.set(process.name, process);
    const environment = this.#environmentOf(process);
    const values = {
      'metadata.url': 'file:unused',
      // As `highwater start` does.
      'default.replication.factor': String(Math.min(3, this.brokerIds.length)),
      ...this.#options.config,
    };
    if (this.coordinatorNames.includes(process.name))
      return void this.#coordinators.set(
        process.name,
        await startCoordinator(parseConfig('coordinator', values).config, environment),
      );
    if (typeof id === 'string')
      return void (await startController(parseConfig('controller', values).config, environment));

    const own = { 'broker.id': String(id), 'log.dirs': LOG_DIR, ...this.#options.brokerConfig?.[id] };
    const { config } = parseConfig('broker', { ...values, ...own });
    await awaitBrokerId(environment, config);
    const directory = await openLogDirectory({
      disk: this.disk(id).mount(),
      clock: process,
      path: LOG_DIR,
      brokerId: id,
      walBytes: this.#options.walBytes ?? 256_000,
      newId: this.random.id,
      // Small, so that reads come from the cache and from the files alike.
      tailCacheBytes: this.#options.tailCacheBytes ?? 1024,
      onNotice: (message) => environment.logger.warn({}, message),
    });
    const broker = new Broker(config, { ...environment, schemaEngine: inProcessSchemaEngine() }, directory);
    Object.assign(broker, { access: new AccessControl(broker.context, broker) });
    this.#brokers.set(id, broker);
    this.directories.set(id, directory);
    const noteId = () => this.directoryIds.set(id, directory.directoryId);
    if (directory.directoryId !== this.#copiedIds.get(this.disk(id))) noteId();
    broker.metadata.directoryEpoch.renewed.listen(noteId);
    await broker.start(config['advertised.listeners']);
  }

  async start(...ids: Id[]) {
    await this.time.settle(Promise.all(ids.map((id) => this.launch(id))));
  }

  /** As `kill -9` does: what was written stays in the page cache. */
  kill(...ids: Id[]) {
    for (const id of ids) {
      this.process(id).kill();
      if (typeof id === 'string') continue;
      this.#brokers.delete(id);
      this.directories.delete(id);
      this.disk(id).killProcess();
    }
  }

  cutPower(...ids: number[]) {
    this.kill(...ids);
    for (const id of ids) this.disk(id).cutPower();
  }

  /** The broker must be down. It gets an empty disk unless one is given, and the disk that it had is returned. */
  replaceDisk(id: number, disk = this.#newDisk(id)) {
    const old = this.disk(id);
    this.#disks.set(id, disk);
    this.directoryIds.delete(id);
    return old;
  }

  /** As a snapshot of the volume does, whether or not the broker runs. */
  copyDisk(id: number) {
    const [disk, copy] = [this.disk(id), this.#newDisk(id)];
    for (const path of disk.listFiles()) copy.replaceFile(path, disk.readFile(path));
    this.#copiedIds.set(copy, this.directoryIds.get(id));
    return copy;
  }

  /** As SIGTERM does. */
  async stop(id: number) {
    const broker = this.broker(id) as Broker;
    await this.time.settle(broker.handOver().then(() => broker.stop()));
    this.kill(id);
  }

  async stopCoordinator(name: string) {
    await this.time.settle(this.#coordinators.get(name).stop());
    this.kill(name);
  }

  /** Cuts it off from all else, the store included. Returns a function that ends that. */
  isolate(id: Id) {
    return this.network.impose('drop', ({ from, to }) => from === nameOf(id) || to === nameOf(id));
  }

  /** Calls a broker as a client does, and so fails if the broker dies first. */
  ask<T>(id: number, request: (broker: Broker) => Promise<T>) {
    const [broker, process] = [this.broker(id), this.process(id)];
    return new Promise<T>((resolve, reject) => {
      if (!broker) return reject(new HighwaterError('NETWORK_EXCEPTION', `Broker ${id} is down.`));
      const forget = process.onDeath(() =>
        reject(new HighwaterError('NETWORK_EXCEPTION', `Broker ${id} died.`)),
      );
      process.defer(() => request(broker).finally(forget).then(resolve, reject));
    });
  }

  someBroker() {
    return this.brokerIds.find((id) => this.isReady(id) && !this.process(id).frozen) as number;
  }

  /** Runs the simulation until the broker has answered. */
  call<T>(request: (broker: Broker) => Promise<T>, via = this.someBroker()) {
    return this.time.settle(this.ask(via, request));
  }

  /** What the store holds now. */
  async readStore() {
    const update = await this.store
      .connect()
      .read({ after: undefined, waitMs: 0, leasePrefixes: [LEASES.controller, LEASES.coordinator] });
    const image = new ClusterImage();
    image.apply(update.changes);
    const [activeController, activeCoordinator] = [LEASES.controller, LEASES.coordinator].map((name) => {
      const lease = update.leases.get(name);
      return lease && (JSON.parse(lease.value).address.split(':')[0] as string);
    });
    return { image, values: new Map(update.changes), activeController, activeCoordinator };
  }

  logged(pattern: RegExp) {
    return this.logs.filter(({ message, fields }) => pattern.test(`${message} ${JSON.stringify(fields)}`));
  }

  #newDisk(id: number) {
    const disk: MemoryDisk = new MemoryDisk({
      random: this.random.fraction,
      // It runs on the clock of whichever broker has it.
      delay: () => {
        const user =
          this.#disks.get(id) === disk ? id : this.brokerIds.find((other) => this.#disks.get(other) === disk);
        return this.process(user ?? id).delay(0.05 + this.random.fraction() ** 4);
      },
    });
    return disk;
  }

  #environmentOf(process: Process): Environment {
    const log = (level: string) => (fields: object, message: string) =>
      void this.logs.push({ atMs: this.time.nowMs, service: process.name, level, message, fields });
    const environment: Environment = {
      clock: process,
      random: this.random,
      transport: this.network.transportFor(process),
      store: this.network.storeFor(process, () =>
        (this.split?.names.includes(process.name) ? this.split : this).store.connect(),
      ),
      logger: { debug: () => {}, info: log('info'), warn: log('warn'), error: log('error') },
      fail: (error) => this.onFatal(process.name, error),
      metrics: this.metrics.get(process.name),
    };
    const leaseMs = Number(this.#options.config?.['broker.session.timeout.ms'] ?? 4000);
    return { ...environment, store: new MemberStore(environment, leaseMs) };
  }
}

export async function simulateCluster(options: SimulationOptions = {}) {
  const cluster = new SimulatedCluster(options);
  await cluster.start(...cluster.serviceIds);
  return cluster;
}
