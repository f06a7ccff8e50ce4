import { fill, Machine, ORDERS, settle } from './helpers.ts';

export const WAL = '/data/write-ahead.wal';
export const SEGMENT = '00000000000000000000.log';

/** A machine with several partitions, whose power cuts keep nothing that was not synced. */
export class Broker extends Machine {
  doubted = [];

  constructor({ partitions = 3, ...options } = {}) {
    super({ random: () => 0, ...options });
    this.ids = Array.from({ length: partitions }, (_, partition) => ({ ...ORDERS, partition }));
  }

  open = (id) => this.directory.openLog(id, this.config, async () => void this.doubted.push(id.partition));

  async start() {
    await this.openDirectory();
    this.logs = await Promise.all(this.ids.map(this.open));
    return this;
  }

  /** One round, with a batch of 100 bytes for each log. */
  async write(rounds = 1, logs = this.logs) {
    for (let left = rounds; left > 0; left--) {
      for (const log of logs) fill(log, 1);
      await Promise.all(logs.map((log) => log.sync()));
    }
    return this;
  }

  get ends() {
    return this.logs.map((log) => log.endOffset);
  }

  get hasWal() {
    return this.disk.listFiles(WAL).length > 0;
  }

  async syncsOf(work) {
    this.seen.calls.length = 0;
    await work();
    return this.seen.calls.filter((call) => call.startsWith('sync'));
  }

  /** Where the WAL holds the value of this offset. */
  positionOf(offset) {
    return this.disk.readFile(WAL).indexOf(String(offset).padStart(32, '0'));
  }

  async pass(ms) {
    this.clock.advance(ms);
    await settle();
  }
}

export const written = async (rounds, options) => (await new Broker(options).start()).write(rounds);
