// The build for browsers uses this class wherever the code says `Buffer`. The slash makes the name mean the library,
// and not Node's module.
export { Buffer } from 'buffer/';
