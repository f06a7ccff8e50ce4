import { HighwaterError } from '@highwater/protocol/portable';

/** Kafka's tools take a listener's protocol in front of the address. */
const TLS_SCHEME = /^(https|SSL|SASL_SSL):\/\//i;
const PLAIN_SCHEME = /^(http|PLAINTEXT|SASL_PLAINTEXT):\/\//i;

/** The brokers' origins. One mention of TLS holds for them all, so that no failover leaves it. */
export function originsOf(bootstrap: string | readonly string[], wantsTls: boolean): string[] {
  const text = [bootstrap].flat().join(',');
  // Checked before the split, which could cut a password in two.
  if (text.includes('@'))
    throw invalid("A broker's address cannot hold a user or a password. Give them apart from it.");
  const addresses = text.split(/[,\s]+/).filter(Boolean);
  if (addresses.length === 0) throw invalid('Give the address of a broker, such as localhost:9092.');
  const isTls = wantsTls || addresses.some((address) => TLS_SCHEME.test(address));
  return addresses.map((address) => originOf(address, isTls));
}

function originOf(address: string, isTls: boolean): string {
  const shown = JSON.stringify(address);
  if (isTls && PLAIN_SCHEME.test(address))
    throw invalid(`${shown} has no TLS, and another address or setting asks for it. Use https://.`);
  const rest = address.replace(isTls ? TLS_SCHEME : PLAIN_SCHEME, '');
  const url = `${isTls ? 'https' : 'http'}://${rest}`;
  const isWhole = /^https?:\/\//i.test(address) || /^[^/]*:\d+$/.test(rest);
  if (isWhole && URL.canParse(url) && new URL(url).pathname === '/') return new URL(url).origin;
  throw invalid(`${shown} is not a broker's address. Use host:port, such as localhost:9092.`);
}

function invalid(message: string): HighwaterError {
  return new HighwaterError('INVALID_CONFIG', message);
}
