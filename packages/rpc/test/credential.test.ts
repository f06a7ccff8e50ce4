import { PROTOCOL_VERSION } from '@highwater/metadata';
import { expect, test } from 'vitest';
import { Credential } from '../src/index.ts';

function credentialOf(...instances: string[]) {
  const credential = new Credential();
  credential.secret = 'secret';
  for (const instance of instances) credential.addStoreInstance(instance);
  return credential;
}

test('services that have read the same store take calls from each other, though one missed a failover', () => {
  const [cutOff, current] = [credentialOf('first'), credentialOf('first', 'second')];
  expect(cutOff.whyRefused(current.text)).toBeUndefined();
  expect(current.whyRefused(cutOff.text)).toBeUndefined();
  expect(current.whyRefused(credentialOf('second').text)).toBeUndefined();
});

test('a caller with the right secret and a copy of the store is refused', () => {
  expect(credentialOf('original').whyRefused(credentialOf('copy').text)).toMatch(/copy of the cluster/);
});

test('a caller of another protocol version is refused, whatever else it has', () => {
  const credential = credentialOf('store');
  const newer = credential.text.replace(`v${PROTOCOL_VERSION}`, 'v99');
  expect(credential.whyRefused(newer)).toMatch(/speaks protocol version 99, and this service speaks/);
  // Version 1 sends the bare secret, and expects it.
  expect(credential.whyRefused('secret')).toMatch(/same metadata.url and release/);
  expect(credential.text).not.toBe('secret');
});

test('the credential does not grow with the number of failovers', () => {
  const afterFailovers = (length: number) =>
    credentialOf(...Array.from({ length }, (_, index) => `${index}`));
  expect(afterFailovers(1000).text).toHaveLength(afterFailovers(10).text.length);
});
