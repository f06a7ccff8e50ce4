export * from './cluster/image.ts';
export * from './cluster/keys.ts';
export * from './cluster/merge.ts';
export * from './cluster/records.ts';
export * from './cluster/store-header.ts';
export * from './follow-store.ts';
export * from './store/contract.ts';
export * from './store/open-store.ts';
export { hideCredentials, parseStoreUrl, STORE_URL_FORMS } from './store/store-url.ts';
