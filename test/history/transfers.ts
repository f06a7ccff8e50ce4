/** An input record. Handling it writes a debit and a credit, and commits its offset, in one transaction. */
export interface Transfer {
  id: string;
  from: string;
  to: string;
  amount: number;
}

/** An output record. `attempt` names the try at a transaction that wrote it. */
export interface Entry {
  transfer: string;
  account: string;
  amount: number;
  attempt: string;
}

export function entriesFor(
  { id, from, to, amount }: Transfer,
  attempt: string,
): [debit: Entry, credit: Entry] {
  return [
    { transfer: id, account: from, amount: -amount, attempt },
    { transfer: id, account: to, amount, attempt },
  ];
}

/** What the workers and the `read_committed` readers of a transfer workload did and saw. */
export class TransferHistory {
  /** By attempt. One whose outcome is unknown is left out. */
  readonly outcomes = new Map<string, 'committed' | 'aborted'>();
  readonly seen: Entry[] = [];
}

/** `transfers` and `entries` are the topics' committed records, once the workers have handled all. */
export function checkTransfers({ outcomes, seen }: TransferHistory, transfers: Transfer[], entries: Entry[]) {
  const violations: { kind: string; detail: string }[] = [];
  const report = (kind: string, detail: string) => violations.push({ kind, detail });
  const stored = new Set(entries.map(({ attempt }) => attempt));
  for (const attempt of new Set([...seen, ...entries].map((entry) => entry.attempt))) {
    if (outcomes.get(attempt) === 'aborted' || !stored.has(attempt))
      report('aborted read', `${attempt} was read`);
  }
  for (const [attempt, outcome] of outcomes)
    if (outcome === 'committed' && !stored.has(attempt)) report('lost', `${attempt} committed, and is gone`);

  const byTransfer = new Map(transfers.map(({ id }) => [id, [] as Entry[]]));
  const errors = new Map<string, number>();
  const add = (account: string, amount: number) => errors.set(account, (errors.get(account) ?? 0) + amount);
  for (const entry of entries) {
    byTransfer.get(entry.transfer)?.push(entry);
    add(entry.account, entry.amount);
  }
  for (const transfer of transfers) {
    for (const { account, amount } of entriesFor(transfer, '')) add(account, -amount);
    const own = byTransfer.get(transfer.id);
    const attempts = new Set(own.map(({ attempt }) => attempt));
    if (own.length === 0) report('skipped', `${transfer.id} was never handled`);
    if (attempts.size > 1 || own.length > 2)
      report('duplicate', `${transfer.id} has ${own.length} entries, by ${[...attempts]}`);
    for (const attempt of attempts)
      if (own.filter((entry) => entry.attempt === attempt).length === 1)
        report('torn', `${attempt} wrote half of ${transfer.id}`);
  }
  for (const [account, error] of errors) if (error !== 0) report('balance', `${account} is off by ${error}`);
  return violations;
}
