import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { TransferHistory } from '../../history/transfers.ts';
import { compileJava, QUICK_JVM, QUIET_LOGGING } from '../peers/java.ts';
import { kafkaClasspath } from '../peers/kafka.ts';

/** The topics and group of one transfer workload. Debits go to the ledger's partition 0, and credits to 1. */
export interface Bank {
  input: string;
  ledger: string;
  group: string;
  history: TransferHistory;
}

interface TellerOptions {
  bootstrap: string;
  transactionalId: string;
  /** The step of each transaction before which it waits for `resume`. */
  holdBefore?: 'offsets' | 'commit' | 'nothing';
  /** Once in this many transactions, it lets a second producer take its id before it commits. */
  turnsAZombie?: number;
  /** After this too it waits for `resume`, and then goes on with new clients. */
  onFailure?(errorName: string): void;
}

export const tellerClasspath = async () =>
  compileJava('Teller', [join(import.meta.dirname, 'Teller.java')], await kafkaClasspath());

/** Runs a worker on the Java client, and notes the outcomes that it learns in the bank's history. */
export async function startTeller(
  { input, ledger, group, history }: Bank,
  { bootstrap, transactionalId, holdBefore = 'nothing', turnsAZombie = 0, onFailure }: TellerOptions,
) {
  const args = ['Teller', bootstrap, input, ledger, group, transactionalId, holdBefore, `${turnsAZombie}`];
  // Detached, so that a Ctrl-C leaves it to finish its work.
  const child = spawn('java', [...QUICK_JVM, QUIET_LOGGING, '-cp', await tellerClasspath(), ...args], {
    detached: true,
  });
  const exited = once(child, 'close');
  const teller = {
    holding: undefined as string | undefined,
    failures: [] as string[],
    /** The end of its standard error. */
    log: '',
    exited,
    resume: () => void child.stdin.write('go\n'),
    async [Symbol.asyncDispose]() {
      child.stdin.end();
      await exited;
    },
  };
  child.stdin.on('error', () => {});
  child.stderr.on('data', (text) => (teller.log = (teller.log + text).slice(-4000)));
  createInterface(child.stdout).on('line', (line) => {
    const [event, subject] = line.split(' ');
    if (event === 'committed' || event === 'aborted') history.outcomes.set(subject, event);
    if (event === 'holding') teller.holding = subject;
    if (event !== 'failed') return;
    teller.failures.push(subject);
    onFailure?.(subject);
  });
  return teller;
}
