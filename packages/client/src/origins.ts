import { invalidConfig } from './checks.ts';

/** Kafka's tools take a listener's protocol in front of the address. */
const TLS_SCHEME = /^(https|SSL|SASL_SSL):\/\//i;
const PLAIN_SCHEME = /^(http|PLAINTEXT|SASL_PLAINTEXT):\/\//i;

/**
 * Returns the brokers' origins. If one address or option asks for TLS, all origins get it, so that no failover drops
 * TLS.
 */
export function originsOf(bootstrap: string | readonly string[], wantsTls: boolean): string[] {
  const text = [bootstrap].flat().join(',');
  // This check comes before the split, which could cut a password in two and show a half in an error.
  if (text.includes('@'))
    throw invalidConfig("A broker's address cannot hold a user or a password. Give them apart from it.");
  const addresses = text.split(/[,\s]+/).filter(Boolean);
  if (addresses.length === 0) throw invalidConfig('Give the address of a broker, such as localhost:9092.');
  const isTls = wantsTls || addresses.some((address) => TLS_SCHEME.test(address));
  return addresses.map((address) => originOf(address, isTls));
}

function originOf(address: string, isTls: boolean): string {
  const shown = JSON.stringify(address);
  if (isTls && PLAIN_SCHEME.test(address))
    throw invalidConfig(`${shown} has no TLS, and another address or setting asks for it. Use https://.`);
  const rest = address.replace(isTls ? TLS_SCHEME : PLAIN_SCHEME, '');
  const url = `${isTls ? 'https' : 'http'}://${rest}`;
  const isWhole = /^https?:\/\//i.test(address) || /^[^/]*:\d+$/.test(rest);
  if (isWhole && URL.canParse(url) && new URL(url).pathname === '/') return new URL(url).origin;
  throw invalidConfig(`${shown} is not a broker's address. Use host:port, such as localhost:9092.`);
}
