#!/usr/bin/env node
// This launcher is CommonJS, because Node.js sizes its thread pool before an ES module runs. A broker limits each
// kind of slow work to a share of these threads, which leaves one free for the write-ahead log's sync.
const [command, ...flags] = process.argv.slice(2);
const isSingleProcess = command === 'services' || (command === 'start' && flags.includes('--single-process'));
if (command === 'broker' || isSingleProcess) process.env.UV_THREADPOOL_SIZE ??= '32';
if (isSingleProcess) require('./code-cache.cjs').runWithCodeCache(require.resolve('./single-process.cjs'));
else import('./highwater.js');
