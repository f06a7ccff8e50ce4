export { isFor, type ServerCertificate, serverCertificate, storeTls } from './certificates.ts';
export { tlsFaultOf } from './faults.ts';
export { rarely } from './rarely.ts';
export type { Renewable } from './renewable.ts';
