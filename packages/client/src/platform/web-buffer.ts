// The build for browsers uses this wherever the code says `Buffer`. With the slash, the name means the library and not Node's module.
export { Buffer } from 'buffer/';
