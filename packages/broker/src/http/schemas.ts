export { PROBLEM_MEDIA_TYPE } from '@highwater/protocol';
export type { Problem } from '@highwater/protocol/http';
