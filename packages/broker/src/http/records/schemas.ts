export { type Format, TEXT_FORMATS, VALUE_FORMATS } from '@highwater/protocol';
export { Header, RecordIn, WriteBody } from '@highwater/protocol/http';
