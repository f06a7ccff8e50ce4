export { isFor, type ServerCertificate, serverCertificate, storeTls } from './certificates.ts';
export { tlsFaultOf } from './faults.ts';
export type { Renewable } from './renewable.ts';
