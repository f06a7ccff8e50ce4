import { isIPv6, SocketAddress } from 'node:net';
import type { StoredAcl, UserRecord } from '@highwater/metadata';
import { OPERATIONS, type Operation, type ResourceType, WILDCARD } from '@highwater/protocol';
import { getOrInsert } from '@highwater/runtime';

/** Kafka's number for `all`, the first of `OPERATIONS`. */
const FIRST_OPERATION_CODE = 2;

/** A set of operations is a bit mask. Each operation's bit is at Kafka's number for it. */
export const BITS = Object.fromEntries(
  OPERATIONS.map((operation, index) => [operation, 1 << (index + FIRST_OPERATION_CODE)]),
) as Record<Operation, number>;

export const EVERY_OPERATION = -1;

/** An ACL that allows one of these operations also allows the one that it implies. A denial implies nothing. */
const IMPLIED: Partial<Record<Operation, number>> = {
  read: BITS.describe,
  write: BITS.describe,
  delete: BITS.describe,
  alter: BITS.describe,
  alterConfigs: BITS.describeConfigs,
};

/** The operations that the matching ACLs allow and deny, as bit masks. */
export interface Verdict {
  allowed: number;
  denied: number;
}

type ByHost = Map<string, Verdict>;

interface Patterns {
  readonly literal: Map<string, ByHost>;
  readonly prefixed: Map<string, ByHost>;
  readonly prefixLengths: Set<number>;
}

/** Spells an IP address as a socket does, so that an ACL's host can be compared with a client's. */
export function canonicalHost(host: string): string {
  const address = isIPv6(host) ? new SocketAddress({ address: host, family: 'ipv6' }).address : host;
  return address.replace(/^::ffff:(?=.*\.)/, '');
}

/** One user's ACLs, indexed by resource so that the time for a decision does not grow with their number. */
export class AclIndex {
  static readonly #made = new WeakMap<UserRecord, AclIndex>();
  readonly #byType = new Map<ResourceType, Patterns>();

  static of(user: UserRecord): AclIndex {
    return getOrInsert(AclIndex.#made, user, () => new AclIndex(user.acls));
  }

  constructor(acls: readonly StoredAcl[]) {
    for (const acl of acls) this.#add(acl);
  }

  /** Adds to `verdict` what these ACLs say of the resource. */
  judge(type: ResourceType, name: string, host: string, verdict: Verdict): void {
    const patterns = this.#byType.get(type);
    if (!patterns) return;
    count(patterns.literal.get(name), host, verdict);
    count(patterns.literal.get(WILDCARD), host, verdict);
    for (const length of patterns.prefixLengths)
      count(patterns.prefixed.get(name.slice(0, length)), host, verdict);
  }

  /** Every name and prefix that the ACLs give for that kind of resource. */
  namesOf(type: ResourceType): string[] {
    const patterns = this.#byType.get(type);
    if (!patterns) return [];
    // A prefix stands for longer names too, which a denial of the name itself does not cover.
    return [
      ...patterns.literal.keys(),
      ...Array.from(patterns.prefixed.keys(), (prefix) => `${prefix}${WILDCARD}`),
    ];
  }

  #add({ resource_type, resource_name, pattern_type, host, operation, permission }: StoredAcl): void {
    const patterns = getOrInsert(this.#byType, resource_type, () => ({
      literal: new Map(),
      prefixed: new Map(),
      prefixLengths: new Set<number>(),
    }));
    if (pattern_type === 'prefixed') patterns.prefixLengths.add(resource_name.length);
    const byHost = getOrInsert(patterns[pattern_type], resource_name, (): ByHost => new Map());
    const verdict = getOrInsert(byHost, canonicalHost(host), () => ({ allowed: 0, denied: 0 }));
    const bits = operation === 'all' ? EVERY_OPERATION : BITS[operation];
    if (permission === 'deny') verdict.denied |= bits;
    else verdict.allowed |= bits | (IMPLIED[operation] ?? 0);
  }
}

function count(byHost: ByHost | undefined, host: string, verdict: Verdict): void {
  if (!byHost) return;
  const own = byHost.get(host);
  const any = byHost.get(WILDCARD);
  verdict.allowed |= (own?.allowed ?? 0) | (any?.allowed ?? 0);
  verdict.denied |= (own?.denied ?? 0) | (any?.denied ?? 0);
}
