import { type ErrorCode, HighwaterError, type NewTopicBody, nearestKey } from '@highwater/protocol/portable';
import type { ConnectionOptions, Credentials } from './connection-options.ts';

/** Lists every member of an options type. The compiler refuses a list that lacks a member or has one too many. */
export type OptionNames<Options> = Readonly<Record<keyof Options, true>>;

export const CONNECTION_OPTIONS: OptionNames<ConnectionOptions> = {
  bootstrap: true,
  auth: true,
  tls: true,
  compression: true,
  timeoutMs: true,
  clientId: true,
};

export const TOPIC_OPTIONS: OptionNames<NewTopicBody> = {
  name: true,
  partitions: true,
  replicationFactor: true,
  config: true,
};
export const AUTH_OPTIONS: OptionNames<Credentials> = { username: true, password: true };

/** The names that Kafka's other clients have for these options, in lower case and with no separators. */
const OTHER_NAMES: Readonly<Record<string, readonly string[]>> = {
  bootstrap: ['brokers', 'bootstrapservers', 'bootstrapbrokers', 'metadatabrokerlist', 'url', 'host'],
  auth: ['sasl', 'username', 'password'],
  tls: ['ssl'],
  username: ['user'],
  member: ['groupinstanceid'],
  from: ['frombeginning', 'autooffsetreset'],
  autoCommit: ['enableautocommit'],
  strategy: ['partitionassigners', 'partitionassignmentstrategy'],
  isolation: ['readuncommitted'],
  maxWaitMs: ['maxwaittimeinms', 'maxwaittime', 'fetchmaxwaitms'],
  timeoutMs: ['requesttimeout', 'requesttimeoutms', 'connectiontimeout'],
  name: ['topic'],
  partitions: ['numpartitions'],
  replicationFactor: ['replicas'],
  dryRun: ['validateonly'],
  queue: ['group', 'groupid', 'name'],
  handler: ['processor', 'eachmessage', 'handlemessage'],
  lockMs: ['lockduration', 'visibilitytimeout'],
  jobTimeoutMs: ['timeout', 'handlertimeout', 'handlertimeoutms'],
  maxAttempts: ['attempts', 'maxreceivecount'],
  value: ['messages', 'message', 'records', 'payload'],
};

/** Refuses a member that `names` lacks, since an option that is ignored can change what a program does. */
export function checkOptionNames<Options>(
  owner: string,
  options: Options,
  names: OptionNames<NoInfer<Options>>,
  code: ErrorCode = 'INVALID_CONFIG',
): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options))
    throw new HighwaterError(code, `${owner} takes an object, with any of ${Object.keys(names).join(', ')}.`);
  for (const given in options) {
    if (Object.hasOwn(names, given) || options[given] === undefined) continue;
    const meant = meantBy(given, Object.keys(names));
    const advice = meant ? `Use ${meant}.` : `It takes ${Object.keys(names).join(', ')}.`;
    throw new HighwaterError(code, `${owner} does not take ${JSON.stringify(given)}. ${advice}`);
  }
}

/** Refuses any option for a change that has none, since ignoring `{ dryRun: true }` would make the change for real. */
export function checkNoOptions(owner: string, options: unknown): void {
  // A method that is passed to `map` gets an index here.
  if (typeof options !== 'object' || options === null) return;
  const [given] = Object.keys(options);
  if (given !== undefined)
    throw new HighwaterError(
      'INVALID_REQUEST',
      `${owner} does not take ${JSON.stringify(given)}, or any option. Nothing was done.`,
    );
}

/** Guesses which option the user meant by a name that does not exist. */
function meantBy(given: string, names: readonly string[]): string | undefined {
  const plainOf = (name: string): string => name.toLowerCase().replace(/[._-]/g, '');
  const lettersOf = (name: string): string => [...plainOf(name)].sort().join('');
  const plain = plainOf(given);
  const nearest = nearestKey(plain, names.map(plainOf));
  // These names differ from the given one by a word at the end, as `group` does from `groupId`.
  const overlapping = names.filter(
    (name) => plain.startsWith(plainOf(name)) || plainOf(name).startsWith(plain),
  );
  return (
    names.find((name) => OTHER_NAMES[name]?.includes(plain)) ??
    names.find((name) => plainOf(name) === nearest) ??
    names.find((name) => lettersOf(name) === lettersOf(given)) ??
    (overlapping.length === 1 ? overlapping[0] : undefined)
  );
}
