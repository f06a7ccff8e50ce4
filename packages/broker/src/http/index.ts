export { type HttpFront, listenHttp } from './listen.ts';
