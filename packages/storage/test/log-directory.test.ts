import { StartupError } from '@highwater/protocol';
import { describe, expect, test } from 'vitest';
import { LogDamagedError, LogFailedError } from '../src/index.ts';
import { CONFIG, FOLDER, fill, Machine, ORDERS, readValues, settle } from './helpers.ts';

const META = '/data/meta.properties';
const JOURNAL = '/data/metadata.journal';

/** A machine whose power goes at the given disk operation, counted from `arm`. */
function doomedMachine(seed, operation) {
  let left = Number.POSITIVE_INFINITY;
  const machine = new Machine({
    seed,
    delay: async () => {
      if (left-- === 0) machine.disk.cutPower();
    },
  });
  /** Resolves to whether the work ended before the cut. */
  machine.cutDuring = async (work) => {
    left = operation;
    const ended = await Promise.race([work().then(() => true), settle()]);
    left = Number.POSITIVE_INFINITY;
    machine.disk.cutPower();
    return ended === true;
  };
  return machine;
}

async function forEachCut(check) {
  for (let seed = 0; seed < 8; seed++)
    for (let operation = 0, ended = false; !ended; operation++)
      ended = await check(doomedMachine(seed, operation));
}

describe('a log directory', () => {
  test('durably records whose it is', async () => {
    const machine = new Machine();
    const directory = await machine.openDirectory();
    expect(directory.clusterId).toBeNull();
    await directory.setClusterId('cluster-a');
    machine.disk.cutPower();
    expect(await machine.openDirectory()).toMatchObject({ directoryId: 'id-1', clusterId: 'cluster-a' });
    expect(String(machine.disk.readFile(META))).toBe(
      'highwater.format.version=3\nbroker.id=1\ndirectory.id=id-1\ncluster.id=cluster-a\n',
    );
    expect(machine.notices).toEqual([]);
  });

  test('reads its identity as an editor may have saved it', async () => {
    const machine = new Machine();
    await (await machine.openDirectory()).close();
    const text =
      '\uFEFFhighwater.format.version = 1\r\n\r\n# broker.id=2\r\nbroker.id=1 \r\ndirectory.id=kept';
    machine.disk.replaceFile(META, Buffer.from(text));
    expect((await machine.openDirectory()).directoryId).toBe('kept');
  });

  test.each([
    ['highwater.format.version=1\nbroker.id=2\ndirectory.id=x\n', 'belongs to broker.id 2, not 1'],
    ['highwater.format.version=4\n', 'has format version 4'],
    ['#Tue Jan 07\nversion=1\nnode.id=1\ncluster.id=x\n', 'of Apache Kafka'],
    ['', 'meta.properties is damaged'],
  ])('with the identity %j is refused and left as it is', async (text, message) => {
    const machine = new Machine();
    machine.disk.replaceFile(META, Buffer.from(text));
    for (let attempt = 0; attempt < 2; attempt++) {
      const error = await machine.openDirectory().catch((thrown) => thrown);
      expect(error).toBeInstanceOf(StartupError);
      expect(error.message).toContain(message);
    }
    expect(machine.disk.listFiles()).toEqual(['/data/.lock', META]);
  });

  test('starts after a power cut at any step of its own making, or of a partition', async () => {
    await forEachCut(async (machine) => {
      const ended = await machine.cutDuring(() => machine.start());
      const partitions = (await machine.openDirectory()).partitions();
      if (ended || machine.files().length > 0) expect(partitions).toEqual([ORDERS]);
      expect((await machine.directory.openLog(ORDERS, CONFIG)).endOffset).toBe(0);
      return ended;
    });
  });

  test('of format version 1 is upgraded with its id and records, through a power cut at any step', async () => {
    await forEachCut(async (machine) => {
      const log = await machine.start();
      await fill(log, 3);
      const [values, { directoryId }] = [await readValues(log), machine.directory];
      await machine.directory.close();
      const current = String(machine.disk.readFile(META));
      machine.disk.replaceFile(META, Buffer.from(current.replace('version=3', 'version=1')));
      const ended = await machine.cutDuring(() => machine.openDirectory());
      if (ended) expect(String(machine.disk.readFile(META))).toBe(current);
      expect((await machine.openDirectory()).directoryId).toBe(directoryId);
      expect(await readValues(await machine.directory.openLog(ORDERS, CONFIG))).toEqual(values);
      return ended;
    });
  });

  test('leaves what is not its own alone', async () => {
    const machine = new Machine();
    const foreign = [
      '/data/.DS_Store',
      '/data/backup-2024/notes.txt',
      '/data/lost+found/1',
      '/data/report-1',
    ];
    for (const path of foreign) machine.disk.replaceFile(path, Buffer.from('mine'));
    await machine.start();
    await machine.restart('close');
    expect(machine.directory.partitions()).toEqual([ORDERS]);
    expect(machine.disk.listFiles()).toEqual(expect.arrayContaining(foreign));
  });

  test('keeps few files open for many partitions, and loses nothing by it', async () => {
    const machine = new Machine({ maxOpenFiles: 8 });
    const ids = Array.from({ length: 200 }, (_, partition) => ({ ...ORDERS, partition }));
    const openAll = async () => {
      const directory = await machine.openDirectory();
      return Promise.all(ids.map((id) => directory.openLog(id, CONFIG)));
    };
    const logs = await openAll();
    expect(machine.seen.calls.filter((call) => call === 'syncFolder data').length).toBeLessThan(50);
    for (const log of logs) fill(log, 2);
    await settle();
    expect(machine.seen.openFiles).toBeLessThanOrEqual(8);
    await Promise.all(logs.map((log) => log.sync()));
    machine.disk.cutPower();
    expect((await openAll()).map((log) => log.endOffset)).toEqual(ids.map(() => 2));
  });

  test('keeps within its descriptors when more logs are written in one tick, and loses none of the writes', async () => {
    const machine = new Machine({ maxDescriptors: 8 });
    const openAll = async () => {
      const directory = await machine.openDirectory();
      const ids = Array.from({ length: 40 }, (_, partition) => ({ ...ORDERS, partition }));
      return Promise.all(ids.map((id) => directory.openLog(id, CONFIG)));
    };
    const logs = await openAll();
    const syncs = logs.map((log) => {
      fill(log, 2);
      expect(machine.seen.openFiles).toBeLessThanOrEqual(8);
      return log.sync();
    });
    await Promise.all(syncs);
    expect(machine.notices).toEqual([expect.stringContaining('ulimit')]);
    machine.disk.cutPower();
    expect((await openAll()).map((log) => log.endOffset)).toEqual(logs.map(() => 2));
  });

  test('reports the failure of a sync that could not wait', async () => {
    const machine = new Machine({ maxDescriptors: 1 });
    const first = await machine.start();
    const second = await machine.directory.openLog({ ...ORDERS, partition: 1 }, CONFIG);
    fill(first, 1);
    machine.disk.failSyncs('EIO');
    fill(second, 1);
    machine.disk.heal();
    await first.sync();
    await expect(second.sync()).rejects.toThrow(LogFailedError);
  });

  test('reports the failure of a sync that it ran to free a descriptor', async () => {
    const machine = new Machine({ maxOpenFiles: 1 });
    const log = await machine.start();
    const other = await machine.directory.openLog({ ...ORDERS, partition: 1 }, CONFIG);
    machine.disk.failSyncs('EIO');
    fill(log, 1);
    fill(other, 1);
    await settle();
    machine.disk.heal();
    await expect(log.sync()).rejects.toThrow(LogFailedError);
  });
});

describe("a partition's folder", () => {
  const filled = async (machine = new Machine()) => {
    fill(await machine.start(), 3);
    await machine.log.close();
    return machine;
  };
  const newer = { ...ORDERS, topicId: 'newer-id' };

  test('of an earlier topic of the same name is set aside, not used and not deleted', async () => {
    const machine = await filled();
    expect((await machine.directory.openLog(newer, CONFIG)).endOffset).toBe(0);
    const kept = machine.disk.listFiles('/data/set-aside').find((path) => path.endsWith('.log'));
    expect(machine.disk.readFile(kept)).toHaveLength(300);
    expect(machine.notices).toEqual([expect.stringContaining(kept.slice(0, kept.lastIndexOf('/')))]);
    expect(machine.directory.partitions()).toEqual([newer]);
    expect(String(machine.disk.readFile(`${FOLDER}/partition.metadata`))).toBe(
      'version: 0\ntopic_id: newer-id',
    );
  });

  test('is deleted only under its own topic id', async () => {
    const machine = await filled();
    await machine.directory.remove(newer);
    await expect(machine.directory.setAside(newer)).rejects.toThrow('does not belong to topic id');
    expect(await readValues(await machine.restart('close'))).toHaveLength(3);
    await machine.log.close();
    await machine.directory.remove(ORDERS);
    expect(machine.directory.partitions()).toEqual([]);
    expect(machine.disk.listFiles()).toEqual(['/data/.lock', META, JOURNAL]);
  });

  test.each(['remove', 'setAside'])('is whole or gone after a power cut during %s', async (method) => {
    await forEachCut(async (machine) => {
      await filled(machine);
      const ended = await machine.cutDuring(() => machine.directory[method](ORDERS));
      const isThere = (await machine.openDirectory()).partitions().length > 0;
      expect(ended && isThere).toBe(false);
      expect((await machine.directory.openLog(ORDERS, CONFIG)).endOffset).toBe(isThere ? 3 : 0);
      const copies = machine.disk.listFiles().filter((path) => path.endsWith('.log'));
      expect(copies).toHaveLength(method === 'setAside' && !isThere ? 2 : 1);
      return ended;
    });
  });

  test('that no longer names its topic is damage, and can be set aside any number of times', async () => {
    const machine = await filled();
    await machine.directory.close();
    for (const name of ['synced-point', 'partition.metadata']) machine.disk.removePath(`${FOLDER}/${name}`);
    await expect(machine.start()).rejects.toThrow(LogDamagedError);
    const first = await machine.directory.setAside(ORDERS);
    await (await machine.directory.openLog(ORDERS, CONFIG)).close();
    expect(await machine.directory.setAside(ORDERS)).not.toBe(first);
    expect(machine.disk.readFile(`${first}/00000000000000000000.log`)).toHaveLength(300);
  });

  test('cannot be named outside the directory', async () => {
    const directory = await new Machine().openDirectory();
    await expect(directory.openLog({ ...ORDERS, topic: '../x' }, CONFIG)).rejects.toThrow(
      'not a valid topic name',
    );
  });
});

describe('the journal', () => {
  const written = async (machine = new Machine()) => {
    const { journal } = await machine.openDirectory();
    await machine.directory.setClusterId('cluster-a');
    await Promise.all([
      journal.write(Object.entries({ a: '1', b: '2' })),
      journal.write([
        ['a', null],
        ['__proto__', 'é\n\ud800'],
      ]),
    ]);
    return machine;
  };
  const ENTRIES = [
    ['b', '2'],
    ['__proto__', 'é\n\ud800'],
  ];

  test('shows a write only once it is synced', async () => {
    const { disk, directory } = await written();
    const release = disk.holdSyncs();
    const write = directory.journal.write([['b', '3']]);
    await settle();
    expect([...directory.journal.entries]).toEqual(ENTRIES);
    release();
    await write;
    expect(directory.journal.entries.get('b')).toBe('3');
  });

  test('keeps each write whole, and each finished one, through a power cut at any step', async () => {
    await forEachCut(async (machine) => {
      const { journal } = (await written(machine)).directory;
      let finished = 0;
      const ended = await machine.cutDuring(async () => {
        for (; finished < 6; finished++)
          await journal.write(['x', 'y'].map((key) => [key, String(finished + 1).padEnd(10_000)]));
      });
      const directory = await machine.openDirectory();
      const { entries } = directory.journal;
      expect(directory.directoryId).toBe('id-1');
      expect([...entries].slice(0, 2)).toEqual(ENTRIES);
      expect(entries.get('x')).toBe(entries.get('y'));
      expect([finished, finished + 1]).toContain(Number(entries.get('x') ?? 0));
      return ended;
    });
  });

  test('stays near the size of what it holds', async () => {
    const machine = await written();
    for (let count = 0; count < 2000; count++)
      await machine.directory.journal.write([['b', 'x'.repeat(1000)]]);
    expect(machine.disk.readFile(JOURNAL).length).toBeLessThan(70_000);
  });

  test.each(['failWrites', 'failSyncs'])(
    'forgets a write after %s, and works once the disk does',
    async (fail) => {
      const machine = await written();
      const { journal } = machine.directory;
      machine.disk[fail]('ENOSPC');
      await expect(journal.write([['lost', 'x']])).rejects.toThrow(LogFailedError);
      machine.disk.heal();
      await journal.write([['c', '3']]);
      machine.disk.cutPower();
      expect([...(await machine.openDirectory()).journal.entries]).toEqual([...ENTRIES, ['c', '3']]);
    },
  );

  test.each([
    ['flipped', (machine) => machine.flipBit(JOURNAL, -3)],
    ['cut', (machine) => machine.cutFile(JOURNAL, 42)],
    ['removed', (machine) => machine.disk.removePath(JOURNAL)],
  ])('that was %s starts empty, under a new directory id', async (_, spoil) => {
    const machine = await written();
    machine.disk.killProcess();
    spoil(machine);
    for (let start = 0; start < 2; start++) {
      const directory = await machine.openDirectory();
      expect(directory).toMatchObject({ directoryId: 'id-2', clusterId: 'cluster-a' });
      expect(directory.journal.entries.size).toBe(0);
      machine.disk.cutPower();
    }
    expect(machine.notices).toEqual([expect.stringContaining(JOURNAL)]);
  });
});
