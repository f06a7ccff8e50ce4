import { createHash, timingSafeEqual } from 'node:crypto';
import { PROTOCOL_VERSION } from '@highwater/metadata';

const MAX_STORE_INSTANCES = 8;
const INSTANCE_DIGEST_LENGTH = 16;

/**
 * What a service presents on each call, and requires of each caller: the protocol version, the cluster's
 * secret, and the instances of the metadata store that the process has read.
 *
 * A copy of a cluster's data holds the original's secret and addresses. Its store is another instance, though,
 * so only services that have read the same instance take each other's calls. Earlier instances count too,
 * since a service that is cut off from Redis does not hear of a failover.
 */
export class Credential {
  #secret: string | undefined;
  #latestInstance: string | undefined;
  #instanceDigests: readonly string[] = [];
  #text = '';

  get secret(): string | undefined {
    return this.#secret;
  }

  set secret(secret: string | undefined) {
    this.#secret = secret;
    this.#render();
  }

  /** The credential as a caller sends it in a header. */
  get text(): string {
    return this.#text;
  }

  addStoreInstance(instance: string): void {
    if (instance === this.#latestInstance) return;
    this.#latestInstance = instance;
    const digest = createHash('sha256').update(instance).digest('base64url').slice(0, INSTANCE_DIGEST_LENGTH);
    this.#instanceDigests = [...new Set([digest, ...this.#instanceDigests])].slice(0, MAX_STORE_INSTANCES);
    this.#render();
  }

  /** Returns why a caller that sent `text` is refused, or undefined if it belongs to this running cluster. */
  whyRefused(text: string): string | undefined {
    if (this.#secret && isSameSecret(text, this.#text)) return undefined;
    const [, version, instances = '', secret = ''] = /^v(\d{1,9}) (\S*) (.*)$/.exec(text) ?? [];
    if (version !== undefined && Number(version) !== PROTOCOL_VERSION)
      return `The caller speaks protocol version ${version}, and this service speaks version ${PROTOCOL_VERSION}. Run the same release everywhere.`;
    if (!this.#secret || !isSameSecret(secret, this.#secret))
      return "The caller does not have this cluster's secret. Check that both services have the same metadata.url and release.";
    if (instances.split(',').some((digest) => this.#instanceDigests.includes(digest))) return undefined;
    return 'The caller follows another metadata store, so one of the two services belongs to a copy of the cluster.';
  }

  #render(): void {
    this.#text = this.#secret ? `v${PROTOCOL_VERSION} ${this.#instanceDigests.join()} ${this.#secret}` : '';
  }
}

function isSameSecret(given: string, expected: string): boolean {
  const [left, right] = [Buffer.from(given), Buffer.from(expected)];
  return left.length === right.length && timingSafeEqual(left, right);
}
