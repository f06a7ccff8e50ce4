export { CommitBody } from '@highwater/protocol/http';
