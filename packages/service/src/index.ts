export * from './environment.ts';
export * from './transport/contract.ts';
