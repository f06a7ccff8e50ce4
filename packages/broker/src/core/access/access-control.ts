export { AccessControl } from '../../access/access-control.ts';
