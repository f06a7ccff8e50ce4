import type { ClusterLayout } from '@highwater/supervisor';

/** Returns the text that `highwater start` prints once the cluster is ready. */
export function banner(
  { brokers, services, access }: ClusterLayout,
  pidOf: (name: string) => number | undefined,
  dir: string,
  topic = 'greetings',
): string {
  const urls = new Map(brokers.map(({ id, address }) => [`broker-${id}`, `${access.scheme}://${address}`]));
  const url = urls.get('broker-1');
  const rows = services.map(({ name }) =>
    `  ${name.padEnd(15)}pid ${String(pidOf(name) ?? 'none').padEnd(9)}${urls.get(name) ?? ''}`.trimEnd(),
  );
  const { hasSasl, admin, caFile } = access;
  // The password is not printed. Given only a user's name, curl asks for it.
  const flags = [
    ...(caFile ? ['--cacert', caFile] : []),
    ...(hasSasl ? ['-u', admin?.username ?? 'USER'] : []),
  ];
  const curl = ['curl', ...flags.map(forShell)].join(' ');
  return `Highwater is ready at ${url}, with its data in ${dir}

${rows.join('\n')}

Write a record, and read it back:

  ${curl} ${url}/v1/topics/${topic}/records -H 'content-type: application/json' -d '{"records":[{"value":"hello","partition":0}]}'
  ${curl} '${url}/v1/topics/${topic}/partitions/0/records?offset=earliest'

Open ${url} in a browser for the console. Ctrl-C stops the cluster.`;
}

function forShell(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
