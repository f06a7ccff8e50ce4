import type { SecureContext } from 'node:tls';
import { StartupError } from '@highwater/protocol';
import type { MetadataStore } from './contract.ts';
import { hideCredentials, parseStoreUrl, STORE_URL_FORMS } from './store-url.ts';

/**
 * Opens the store that `metadata.url` names, and loads only the library that it needs. `tlsContext` is called for
 * each connection to a Redis with TLS. Throws `StartupError`.
 */
export async function openStore(url: string, tlsContext?: () => SecureContext): Promise<MetadataStore> {
  const location = parseStoreUrl(url);
  if (!location) {
    throw new StartupError(
      `metadata.url cannot be ${JSON.stringify(hideCredentials(url))}. Allowed: ${STORE_URL_FORMS}.`,
    );
  }
  if (location.kind === 'file') {
    const { openEmbeddedStore } = await import('./local/embedded-store.ts');
    return openEmbeddedStore(location.directory);
  }
  const { RedisStore } = await import('./redis/redis-store.ts');
  return RedisStore.open({ ...location, tlsContext });
}
