export * from './store/contract.ts';
export { hideCredentials, parseStoreUrl, STORE_URL_FORMS } from './store/store-url.ts';
